// Placement, transfers, variables, replay and tracing of steps on a GPU.

#include <map>
#include <random>
#include <set>
#include <thread>

#include "gmock/gmock.h"
#include "runtime/kernels/gpu/twins.h"
#include "runtime/ops/resource_store.h"
#include "runtime/session/gpu_testing.h"
#include "runtime/trace/spans.h"

namespace stepscope {
namespace {

using testing::Each;
using testing::EndsWith;
using testing::HasSubstr;

constexpr DType kFloat = DType::kFloat32;
const std::string kTwoDevices =
    "gpu_options.experimental.num_virtual_devices_per_gpu=2";

Graph ThroughTheCpu(const std::string& device = "") {
  Graph graph;
  AddPlaceholder(graph, "x");
  AddNode(graph, "exp", "Exp", {"x"});
  AddNode(graph, "special", "Lgamma", {"exp"}, {}, device);
  AddNode(graph, "y", "Neg", {"special"});
  return graph;
}

TEST_F(GpuTest, WhatCannotRunThereGoesToTheCpuWithItsReason) {
  const auto session = Open(ThroughTheCpu());
  EXPECT_TRUE(AgreesWithCpu(*session, ThroughTheCpu(), RandomFloats({99}, 1)));
  const Traced traced = Trace(*session, Iota({3}));
  EXPECT_THAT(traced.Node("exp").device(), EndsWith("GPU:0"));
  EXPECT_THAT(traced.Node("special").device(), EndsWith("CPU:0"));
  EXPECT_EQ(traced.Node("special").placement_reason(),
            "on the CPU: Lgamma has no GPU kernel");

  EXPECT_THAT(
      Compute(*Open(ThroughTheCpu("/gpu:0")), Iota({3})).status().message(),
      EndsWith("it asks for /gpu:0, but Lgamma has no GPU kernel; set "
               "allow_soft_placement"));
  EXPECT_TRUE(
      Trace(*Open(ThroughTheCpu("/gpu:0"), {"allow_soft_placement=true"}),
            Iota({3}))
          .Node("special")
          .placed_softly());
}

// y = reshape(exp(x), shape(x) reversed): shape arithmetic on a feed of any
// shape.
Graph ShapeArithmetic() {
  Graph graph;
  AddPlaceholder(graph, "x");
  AddNode(graph, "exp", "Exp", {"x"});
  AddNode(graph, "shape", "Shape", {"exp"});
  AddConstant(graph, "axis", Tensor::Vector<int32_t>({0}));
  AddNode(graph, "turned", "ReverseV2", {"shape", "axis"});
  AddConstant(graph, "one", Tensor::Scalar<int32_t>(1));
  AddNode(graph, "divided", "FloorDiv", {"turned", "one"});
  AddNode(graph, "y", "Reshape", {"exp", "divided"});
  return graph;
}

TEST_F(SimulatedGpuTest, TheHostWaitsOnlyAtTheEndOfAStep) {
  const auto session =
      Open(ShapeArithmetic(), {"stepscope.disable_gpu_replay=true"});
  ASSERT_TRUE(
      AgreesWithCpu(*session, ShapeArithmetic(), RandomFloats({2, 3}, 1)));
  machine().uploads = machine().downloads = machine().waits =
      machine().launches = 0;
  for (int step = 0; step < 5; ++step)
    EXPECT_EQ(Compute(*session, Iota({4, 5}))->shape(), Shape({5, 4}));
  EXPECT_EQ(machine().uploads, 5);
  EXPECT_EQ(machine().launches, 5);
  EXPECT_EQ(machine().downloads, 5);
  EXPECT_EQ(machine().waits, 5);
}

TEST_F(GpuTest, ReplaysGiveEachStepsOwnResult) {
  for (const Graph& graph : {Layers(), ShapeArithmetic()}) {
    const auto session = Open(graph);
    uint32_t seed = 0;
    for (const int64_t rows : {3, 5, 3}) {
      for (int step = 0; step < 10; ++step)
        ASSERT_TRUE(
            AgreesWithCpu(*session, graph, RandomFloats({rows, 8}, ++seed)));
      EXPECT_THAT(Count(*session, Iota({rows, 8})).notes[0],
                  HasSubstr("replay as one CUDA graph"));
    }
  }
}

TEST_F(SimulatedGpuTest, AWarmStepIsOneReplayAndChoosesNoAlgorithm) {
  const auto session = Open(Layers());
  for (int step = 0; step < 3; ++step)
    ASSERT_TRUE(Compute(*session, Iota({2, 8})).ok());
  machine().launches = machine().replays = machine().waits = 0;
  machine().prepared_calls = machine().prepared_plans = 0;
  const GpuStepReport report = Count(*session, Iota({2, 8}));
  EXPECT_EQ(machine().launches, 0);
  EXPECT_EQ(machine().replays, 1);
  EXPECT_EQ(machine().waits, 1);
  EXPECT_EQ(machine().prepared_calls + machine().prepared_plans, 0);
  EXPECT_TRUE(report.replayed);
  EXPECT_EQ(report.host_waits, 1);
  EXPECT_TRUE(
      absl::IsInvalidArgument(Compute(*session, Iota({2, 7})).status()));
  session->Close();
  EXPECT_TRUE(absl::IsCancelled(Compute(*session, Iota({2, 8})).status()));
}

// An old-style loop that doubles x, five times or else until it reaches 100.
Graph Doubling(bool is_counted) {
  Graph graph;
  AddPlaceholder(graph, "x");
  const auto constant = [&](const std::string& name, int32_t value,
                            bool stays) {
    AddConstant(graph, name + "_value", Tensor::Scalar(value));
    AddNode(graph, name, "Enter", {name + "_value"},
            {{"frame_name", "loop"}, {"is_constant", stays}});
  };
  constant("limit", is_counted ? 5 : 100, true);
  constant("one", 1, true);
  constant("zero", 0, false);
  AddNode(graph, "enter", "Enter", {"x"}, {{"frame_name", "loop"}});
  const NodeId next = graph.size() + 8;
  graph.Add({.name = "value",
             .op = "Merge",
             .inputs = {*graph.ResolveTensor("enter"), {next, 0}}});
  graph.Add({.name = "count",
             .op = "Merge",
             .inputs = {*graph.ResolveTensor("zero"), {next + 1, 0}}});
  AddNode(graph, "whole", "Cast", {"value"}, {{"DstT", DType::kInt32}});
  AddNode(graph, "less", "Less", {is_counted ? "count" : "whole", "limit"});
  AddNode(graph, "switch", "Switch", {"value", "less"});
  AddNode(graph, "count_switch", "Switch", {"count", "less"});
  AddNode(graph, "double", "AddV2", {"switch:1", "switch:1"});
  AddNode(graph, "raise", "AddV2", {"count_switch:1", "one"});
  AddNode(graph, "next", "NextIteration", {"double"});
  AddNode(graph, "next_count", "NextIteration", {"raise"});
  AddNode(graph, "y", "Exit", {"switch:0"});
  return graph;
}

TEST_F(GpuTest, ALoopIsCompiledWhetherOrNotTheDataSteersIt) {
  for (const bool is_counted : {true, false}) {
    const auto session = Open(Doubling(is_counted));
    for (const float x : {1.F, 2.F, 30.F, 99.F, 7.F, 200.F})
      ASSERT_TRUE(
          AgreesWithCpu(*session, Doubling(is_counted), Tensor::Scalar(x)));
    EXPECT_THAT(Count(*session, Tensor::Scalar(1.F)).notes,
                Each(Not(HasSubstr("run one by one"))));
  }
}

TEST_F(GpuTest, WhatFollowsTheCpuReplaysWithEachStepsOwnValues) {
  Graph graph;
  AddPlaceholder(graph, "x");
  AddNode(graph, "special", "Lgamma", {"x"});
  AddNode(graph, "y", "Neg", {"special"});
  const auto session = Open(graph);
  for (uint32_t seed = 0; seed < 5; ++seed)
    ASSERT_TRUE(AgreesWithCpu(*session, graph, RandomFloats({4}, seed)));
  EXPECT_TRUE(Count(*session, Iota({4})).replayed);
}

// "set" assigns x, and "y" is the value after a step of gradient descent by x.
Graph Trained() {
  Graph graph;
  AddPlaceholder(graph, "x");
  AddNode(graph, "v", "VarHandleOp", {},
          {{"dtype", kFloat}, {"shape", Shape{64}}});
  AddNode(graph, "set", "AssignVariableOp", {"v", "x"});
  AddConstant(graph, "rate", Tensor::Scalar(0.5F));
  AddNode(graph, "train", "ResourceApplyGradientDescent", {"v", "rate", "x"});
  AddNode(graph, "y", "ReadVariableOp", {"v", "^train"}, {{"dtype", kFloat}});
  return graph;
}

absl::Status RunTarget(Session& session, const std::string& target,
                       const Tensor& x) {
  ASSIGN_OR_RETURN(const auto step, session.Prepare({{"x"}, {}, {target}}));
  return step->Run({x}).status();
}

TEST_F(SimulatedGpuTest, VariablesStayOnTheDevice) {
  const auto session = Open(Trained());
  ASSERT_EQ(RunTarget(*session, "set", Iota({64})), absl::OkStatus());
  for (int step = 0; step < 5; ++step)
    ASSERT_EQ(RunTarget(*session, "train", Iota({64})), absl::OkStatus());
  EXPECT_EQ(machine().downloads, 0);
  EXPECT_EQ(machine().peer_copies, 0);
  EXPECT_EQ(Compute(*session, Iota({64}))->data<float>()[3], -6);
}

TEST_F(GpuTest, ASharedVariableOutlivesItsSessionAndFollowsItsUsers) {
  ResourceStore shared;
  const SessionHost host{.shared_resources = &shared};
  ASSERT_EQ(RunTarget(*Open(Trained(), {}, host), "set", Iota({64})),
            absl::OkStatus());
  float wanted = 2;
  for (const std::vector<std::string>& settings :
       {std::vector<std::string>{},
        {"device_count.GPU=0"},
        {},
        {kTwoDevices, "stepscope.pin=v=GPU:1"},
        {}})
    EXPECT_EQ(
        Compute(*Open(Trained(), settings, host), Iota({64}))->data<float>()[2],
        --wanted);
}

TEST_F(GpuTest, AVariableThatOnlyTheCpuCanUpdateIsKeptThere) {
  Graph graph = Trained();
  AddNode(graph, "shrink", "ResourceApplyProximalGradientDescent",
          {"v", "rate", "rate", "rate", "x"});
  const auto session = Open(graph);
  ASSERT_EQ(RunTarget(*session, "set", Iota({64})), absl::OkStatus());
  EXPECT_THAT(Trace(*session, Iota({64})).Node("train").placement_reason(),
              HasSubstr("on the CPU with 'shrink'"));
}

TEST_F(GpuTest, AListReachesTheCpuWithItsElements) {
  Graph graph;
  AddPlaceholder(graph, "x");
  AddConstant(graph, "any", Tensor::Scalar<int32_t>(-1));
  AddNode(graph, "list", "TensorListFromTensor", {"x", "any"});
  AddNode(graph, "twice", "AddN", {"list", "list"});
  AddNode(graph, "y", "TensorListStack", {"twice", "any"},
          {{"element_dtype", kFloat}});
  EXPECT_TRUE(AgreesWithCpu(*Open(graph), graph, RandomFloats({4, 3}, 1)));
}

// Each node reads earlier ones, on any device, so buffers are reused across all
// three kinds of stream.
Graph RandomGraph(uint32_t seed) {
  std::mt19937 random(seed);
  Graph graph;
  AddPlaceholder(graph, "x");
  AddConstant(graph, "w", RandomFloats({16, 16}, seed));
  std::vector<std::string> names = {"x"};
  for (int i = 0; i < 24; ++i) {
    const std::array devices = {"/cpu:0", "/gpu:0", "/gpu:0", "/gpu:1"};
    const std::array ops = {"Sub", "Maximum", "MatMul"};
    const std::string op = ops[random() % ops.size()];
    const std::string other =
        op == "MatMul" ? "w" : names[random() % names.size()];
    const std::string name = absl::StrCat("n", i);
    AddNode(
        graph, name + "/mixed", op,
        {names[names.size() - 1 - random() % std::min<size_t>(names.size(), 3)],
         other},
        {}, devices[random() % devices.size()]);
    AddNode(graph, names.emplace_back(name), "Softsign", {name + "/mixed"}, {},
            devices[random() % devices.size()]);
  }
  AddNode(graph, "y", "AddN", {names.end() - 4, names.end()});
  return graph;
}

TEST_F(GpuTest, ConcurrentStepsAcrossDevicesAgreeWithTheCpu) {
  const std::array<std::string, 4> variants = {
      "gpu_options.allow_growth=true", "gpu_options.force_gpu_compatible=true",
      "gpu_options.allocator_type=cuda_malloc_async",
      "gpu_options.deferred_deletion_bytes=4096"};
  for (uint32_t seed = 0; seed < 8; ++seed) {
    const Graph graph = seed < 6 ? RandomGraph(seed) : Layers();
    const auto session =
        Open(graph, {kTwoDevices, "inter_op_parallelism_threads=3",
                     variants[seed % variants.size()]});
    std::array<std::jthread, 3> clients;
    for (uint32_t client = 0; client < clients.size(); ++client) {
      clients[client] = std::jthread([&, client] {
        for (uint32_t step = 0; step < 6; ++step)
          EXPECT_TRUE(AgreesWithCpu(
              *session, graph,
              RandomFloats({5, seed < 6 ? 16 : 8}, 10 * client + step)))
              << seed;
      });
    }
  }
}

void ExpectLanes(const tensorflow::StepStats& stats, int64_t from_micros,
                 int64_t to_micros) {
  std::map<std::string, std::vector<std::string>> lanes;
  for (const auto& device : stats.dev_stats()) {
    for (const auto& call : device.node_stats()) {
      std::vector<std::string>& lane = lanes[device.device()];
      // A library may launch several kernels for one node.
      if (lane.empty() || lane.back() != call.node_name())
        lane.push_back(call.node_name());
      EXPECT_GE(call.all_start_micros(), from_micros);
      EXPECT_LE(call.all_start_micros() + call.all_end_rel_micros(), to_micros);
    }
  }
  const std::vector<std::string> kernels = {"first:MatMul", "second:MatMul"};
  EXPECT_EQ(lanes["/device:GPU:0/stream:0"], kernels);
  EXPECT_EQ(lanes["/device:GPU:0/stream:all"], kernels);
  EXPECT_THAT(lanes["/device:GPU:0/stream:1<MemcpyH2D>"],
              testing::ElementsAre("x/_recv_0_to_1:_Recv"));
  EXPECT_THAT(lanes["/device:GPU:0/stream:2<MemcpyD2H>"],
              testing::ElementsAre("second/_recv_0_to_0:_Recv"));
  EXPECT_EQ(lanes["/device:GPU:0/memcpy"].size(), 2);
}

TEST_F(GpuTest, ATraceHasKernelsAndCopiesOnTheHostsClock) {
  const auto now = [] { return absl::ToUnixMicros(absl::Now()); };
  for (const bool has_tracer : {false, true}) {
    if (gpus_.is_simulated()) gpus_.Simulate(1, 1 << 30, has_tracer);
    const auto session = Open(Layers());
    const int64_t before = now();
    const Traced traced = Trace(*session, Iota({2, 8}));
    ExpectLanes(traced.metadata.step_stats(), before, now());
    const auto& launch =
        traced.metadata.step_stats().dev_stats(0).node_stats(0);
    EXPECT_EQ(launch.output(0)
                  .tensor_description()
                  .allocation_description()
                  .allocator_name(),
              "GPU_0_bfc");
    EXPECT_GT(launch.memory(0).total_bytes(), 0);
  }
}

TEST_F(SimulatedGpuTest, EachKernelAndCopyIsOneSpanThatNamesItsLaunch) {
  tensorflow::RunOptions options;
  options.set_trace_level(tensorflow::RunOptions::HARDWARE_TRACE);
  proto::Trace trace;
  ASSERT_TRUE(Compute(*Open(Layers()), Iota({2, 8}),
                      {.run_options = &options, .trace = &trace})
                  .ok());
  const proto::TraceStep& step = trace.steps(0);
  std::vector<proto::SpanKind> copies;
  std::set<int> launched;
  for (int row = 0; row < CountSpans(step); ++row) {
    const TraceSpan span = SpanAt(step, row);
    if (trace.lanes(span.lane).stream().empty()) continue;
    ASSERT_NE(span.launch, kNoRow);
    const TraceSpan launch = SpanAt(step, span.launch);
    EXPECT_EQ(launch.node, span.node);
    EXPECT_FALSE(IsNodeTime(launch.kind));
    if (IsCopy(span.kind)) copies.push_back(span.kind);
    if (launch.kind == proto::SPAN_LAUNCH) launched.insert(span.node);
  }
  EXPECT_THAT(copies, testing::ElementsAre(proto::SPAN_COPY_TO_GPU,
                                           proto::SPAN_COPY_FROM_GPU));
  EXPECT_EQ(launched.size(), 2);
}

TEST_F(SimulatedGpuTest, AFailedLaunchFailsThatStepAlone) {
  const auto session = Open(Layers());
  machine().refuses_launches = true;
  EXPECT_EQ(Compute(*session, Iota({2, 8})).status().message(),
            "node 'first' (MatMul): the launch was refused");
  machine().refuses_launches = false;
  EXPECT_TRUE(AgreesWithCpu(*session, Layers(), RandomFloats({2, 8}, 1)));
}

TEST_F(GpuTest, AnAuditBlamesOnlyTheNodeThatDiffers) {
  std::vector<std::string> faulty;
  const SessionHost host{.audit = [&](const TwinComparison& comparison) {
    if (!comparison.fault.empty()) faulty.push_back(comparison.name);
  }};
  Graph graph;
  AddPlaceholder(graph, "x");
  AddNode(graph, "large", "Exp", {"x"});
  // Only the CPU refuses an index that is out of range.
  AddConstant(graph, "indices", Tensor::Vector<int32_t>({1, 9}));
  AddNode(graph, "rows", "Gather", {"large", "indices"});
  AddNode(graph, "y", "Sqrt", {"rows"});
  const auto session = Open(graph, {}, host);
  ASSERT_TRUE(Compute(*session, Iota({4, 4})).ok());
  EXPECT_THAT(faulty, testing::ElementsAre("rows"));
}

}  // namespace
}  // namespace stepscope
