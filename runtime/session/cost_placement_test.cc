// Sessions that place by cost, and steps that leave their results on the GPU.

#include <thread>

#include "gmock/gmock.h"
#include "runtime/session/gpu_testing.h"

namespace stepscope {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr DType kFloat = DType::kFloat32;

class CostPlacementTest : public SimulatedGpuTest {
 protected:
  static std::unique_ptr<Session> OpenByCost(const Graph& graph) {
    return Open(graph, {"stepscope.prefer_gpu=false",
                        "intra_op_parallelism_threads=1"});
  }

  // y = x w w w w, where w is a variable. "set" assigns x to it.
  static Graph Products(int64_t width) {
    Graph graph;
    AddPlaceholder(graph, "x", {-1, width});
    AddNode(graph, "w", "VarHandleOp", {},
            {{"dtype", kFloat}, {"shape", Shape{width, width}}});
    AddNode(graph, "set", "AssignVariableOp", {"w", "x"});
    AddNode(graph, "read", "ReadVariableOp", {"w"}, {{"dtype", kFloat}});
    std::string last = "x";
    for (const std::string name : {"a", "b", "c", "y"})
      AddNode(graph, name, "MatMul", {std::exchange(last, name), "read"});
    return graph;
  }

  static void Set(Session& session, const Tensor& value) {
    ASSERT_EQ(
        session.Prepare({{"x"}, {}, {"set"}}).value()->Run({value}).status(),
        absl::OkStatus());
  }

  static bool IsOnGpu(Session& session, const Tensor& x) {
    return absl::StrContains(Trace(session, x).Node("y").device(), "GPU");
  }
};

TEST_F(CostPlacementTest, ASmallModelNeverOpensTheGpu) {
  const auto session = OpenByCost(Layers());
  const Tensor x = RandomFloats({4, 8}, 1);
  for (int step = 0; step < 4; ++step)
    ASSERT_TRUE(AgreesWithCpu(*session, Layers(), x));
  EXPECT_THAT(Trace(*session, x).Node("first").placement_reason(),
              ContainsRegex("about .* on the CPU and about .* on the GPU$"));
  EXPECT_FALSE(session->Prepare({{"x"}, {"y"}}).value()->HastenChoice());
  EXPECT_EQ(machine().opened_gpus, 0);
}

TEST_F(CostPlacementTest, TheFeedsDecideAnOpenShape) {
  const auto session = OpenByCost(Products(64));
  Set(*session, RandomFloats({64, 64}, 1));
  ASSERT_TRUE(session->Prepare({{"x"}, {"y"}}).ok());
  EXPECT_EQ(machine().opened_gpus, 0);
  EXPECT_TRUE(IsOnGpu(*session, RandomFloats({2048, 64}, 2)));
  // One step of another size is no reason to move, but several are.
  const Tensor row = RandomFloats({1, 64}, 3);
  EXPECT_TRUE(IsOnGpu(*session, row));
  for (int step = 0; step < 3; ++step) ASSERT_TRUE(Compute(*session, row).ok());
  EXPECT_FALSE(IsOnGpu(*session, row));
}

TEST_F(CostPlacementTest, AVariableFollowsThePlanThatUsesIt) {
  Graph graph = Products(64);
  AddConstant(graph, "row", Tensor::Scalar<int32_t>(3));
  AddNode(graph, "look", "ResourceGather", {"w", "row"}, {{"dtype", kFloat}});
  const auto session = OpenByCost(graph);
  const Tensor batch = RandomFloats({2048, 64}, 2);
  const auto look = session->Prepare({{}, {"look"}}).value();
  const auto copies = [&](auto step) {
    const int64_t before = machine().uploads + machine().downloads;
    EXPECT_EQ(step().status(), absl::OkStatus());
    return machine().uploads + machine().downloads - before;
  };
  const auto on_gpu = [&] { return Compute(*session, batch); };
  const auto on_cpu = [&] { return look->Run({}); };
  // After a second write, the variable is no longer folded into the plan.
  for (int round = 0; round < 2; ++round) {
    Set(*session, RandomFloats({64, 64}, 1));
    ASSERT_EQ(on_gpu().status(), absl::OkStatus());
  }
  EXPECT_EQ(copies(on_gpu), 2);
  // One step on the CPU leaves the value on the GPU, and two take it away.
  EXPECT_EQ(copies(on_cpu), 1);
  EXPECT_EQ(copies(on_gpu), 2);
  for (int step = 0; step < 2; ++step) EXPECT_EQ(copies(on_cpu), 1);
  EXPECT_EQ(copies(on_cpu), 0);
  EXPECT_EQ(copies(on_gpu), 3);
}

// Adds a node "slow", which only the CPU can run. It makes a step so long that
// the GPU is worth a trial, however fast the machine is.
void AddSlowNode(Graph& graph) {
  AddPlaceholder(graph, "x", {});
  AddNode(graph, "text", "AsString", {"x"}, {{"width", 1 << 12}});
  AddConstant(graph, "copies", Tensor::Vector<int32_t>({1 << 12}));
  AddNode(graph, "slow", "Fill", {"copies", "text"});
}

// Each step adds seeded random numbers to a variable, and returns the sums. The
// work is about as long as the copy of its result, so the call is close.
Graph RandomWalk() {
  constexpr int kSize = 1 << 16;
  Graph graph;
  AddSlowNode(graph);
  AddNode(graph, "v", "VarHandleOp", {},
          {{"dtype", kFloat}, {"shape", Shape{kSize}}});
  AddConstant(graph, "size", Tensor::Vector<int32_t>({kSize}));
  AddNode(graph, "start", "Fill", {"size", "x"});
  AddNode(graph, "set", "AssignVariableOp", {"v", "start"});
  AddNode(graph, "noise", "RandomUniform", {"size"},
          {{"dtype", kFloat}, {"seed", 1}, {"seed2", 2}});
  AddNode(graph, "add", "AssignAddVariableOp", {"v", "noise"});
  AddNode(graph, "y", "ReadVariableOp", {"v", "^add", "^slow"},
          {{"dtype", kFloat}});
  return graph;
}

TEST_F(CostPlacementTest, MeasuringACloseCallChangesNoState) {
  const auto session = OpenByCost(RandomWalk());
  const auto reference = Open(RandomWalk(), {"device_count.GPU=0"});
  const Tensor zero = Tensor::Scalar(0.F);
  for (Session* each : {session.get(), reference.get()}) Set(*each, zero);
  const auto plan = session->Prepare({{"x"}, {"y"}}).value();
  ASSERT_TRUE(plan->HastenChoice());
  while (plan->HastenChoice()) {
    ASSERT_EQ(Compute(*session, zero).status(), absl::OkStatus());
    ASSERT_EQ(Compute(*reference, zero).status(), absl::OkStatus());
  }
  EXPECT_GT(machine().launches, 0);
  EXPECT_TRUE(AreIdentical(Compute(*session, zero).value(),
                           Compute(*reference, zero).value()));
  EXPECT_THAT(Trace(*session, zero).Node("noise").placement_reason(),
              ContainsRegex("should take .* measured at .* on the CPU "
                            "and .* on the GPU$"));
}

TEST_F(CostPlacementTest, ConcurrentStepsStayOnTheCpuIfTheGpuCannotOpen) {
  machine().busy_gpus = 1;
  const auto session = OpenByCost(RandomWalk());
  const Tensor zero = Tensor::Scalar(0.F);
  Set(*session, zero);
  const auto plan = session->Prepare({{"x"}, {"y"}}).value();
  const auto run = [&] {
    while (plan->HastenChoice())
      ASSERT_EQ(plan->Run({zero}).status(), absl::OkStatus());
  };
  std::thread other(run);
  run();
  other.join();
  EXPECT_THAT(Trace(*session, zero).Node("noise").placement_reason(),
              HasSubstr("the GPU failed"));
}

TEST_F(CostPlacementTest, AShortSessionLeavesTheGpuClosed) {
  const auto session = OpenByCost(RandomWalk());
  const Tensor zero = Tensor::Scalar(0.F);
  Set(*session, zero);
  for (int step = 0; step < 3; ++step)
    ASSERT_TRUE(Compute(*session, zero).ok());
  EXPECT_THAT(Count(*session, zero).notes,
              ElementsAre(HasSubstr("ran on the CPU"),
                          HasSubstr("not both been measured")));
  EXPECT_EQ(machine().opened_gpus, 0);
}

TEST_F(CostPlacementTest, AStepThatReadsAQueueAsksForNoFurtherSteps) {
  Graph graph = RandomWalk();
  const std::vector<DType> floats = {kFloat};
  AddNode(graph, "queue", "FIFOQueueV2", {}, {{"component_types", floats}});
  AddNode(graph, "next", "QueueDequeueV2", {"queue"},
          {{"component_types", floats}});
  const auto session = OpenByCost(graph);
  EXPECT_TRUE(session->Prepare({{"x"}, {"y"}}).value()->HastenChoice());
  EXPECT_FALSE(
      session->Prepare({{"x"}, {"y", "next"}}).value()->HastenChoice());
}

TEST_F(CostPlacementTest, AGpuThatRunsOutOfMemoryOnTrialFailsNoPureStep) {
  Graph graph;
  AddSlowNode(graph);
  AddConstant(graph, "size", Tensor::Vector<int32_t>({1 << 19}));
  AddNode(graph, "many", "Fill", {"size", "x"});
  AddNode(graph, "y", "Erf", {"many", "^slow"});
  const auto session = Open(
      graph, {"stepscope.prefer_gpu=false", "intra_op_parallelism_threads=1",
              "gpu_options.per_process_gpu_memory_fraction=0.001"});
  const Tensor x = Tensor::Scalar(1.F);
  const auto plan = session->Prepare({{"x"}, {"y"}}).value();
  while (plan->HastenChoice())
    ASSERT_EQ(plan->Run({x}).status(), absl::OkStatus());
  EXPECT_THAT(Count(*session, x).notes, Contains(HasSubstr("the GPU failed")));
}

TEST_F(CostPlacementTest, AnInitialiserDoesNotDecideWhereTrainingRuns) {
  for (const int64_t rows : {1, 2048}) {
    gpus_.Simulate(1);
    Graph graph = Products(64);
    AddNode(graph, "slope", "MatMul", {"x", "y"}, {{"transpose_a", true}});
    AddNode(graph, "train", "AssignSubVariableOp", {"w", "slope"});
    // The compiler's checks would download their results.
    const auto session = Open(
        graph, {"stepscope.prefer_gpu=false", "intra_op_parallelism_threads=1",
                "stepscope.disable_gpu_compiler=true"});
    Set(*session, RandomFloats({64, 64}, 1));
    EXPECT_EQ(machine().opened_gpus, 0);
    const auto train = session->Prepare({{"x"}, {}, {"train"}}).value();
    const Tensor batch = RandomFloats({rows, 64}, 2);
    for (int step = 0; step < 2; ++step) ASSERT_TRUE(train->Run({batch}).ok());
    // The variable goes up once, and each batch once.
    EXPECT_EQ(machine().uploads, rows > 1 ? 3 : 0);
    EXPECT_EQ(machine().downloads, 0);
  }
}

TEST_F(CostPlacementTest, AVariableThatCostsPlacedCanStillBeAskedFor) {
  Graph graph = Products(8);
  AddNode(graph, "beside", "Neg", {"read"},
          {{"_class", std::vector<std::string>{"loc:@w"}}}, "/cpu:0");
  const auto session = Open(graph, {"stepscope.prefer_gpu=false",
                                    "graph_options.place_pruned_graph=true"});
  Set(*session, RandomFloats({8, 8}, 1));
  ASSERT_TRUE(session->Prepare({{}, {"beside"}}).value()->Run({}).ok());
  EXPECT_EQ(machine().opened_gpus, 0);
}

class ResidentStepTest : public CostPlacementTest {
 protected:
  // Runs one op as an eager context does.
  absl::StatusOr<Tensor> Eager(const std::string& op, const std::string& device,
                               const std::vector<Tensor>& inputs) {
    Graph graph;
    StepSignature signature = {{}, {"op"}};
    for (const Tensor& input : inputs) {
      AddNode(graph,
              signature.feeds.emplace_back(absl::StrCat("x", graph.size())),
              "Placeholder", {}, {{"dtype", input.dtype()}}, device);
    }
    AddNode(graph, "op", op, signature.feeds, {}, device);
    ASSIGN_OR_RETURN(const auto plan, session_->PrepareResident(
                                          std::move(graph), signature, inputs));
    ASSIGN_OR_RETURN(const std::vector<Tensor> outputs, plan->Run(inputs));
    return outputs[0];
  }

  std::unique_ptr<Session> session_ = OpenByCost(Graph());
};

TEST_F(ResidentStepTest, AChainCopiesOnlyAtItsEnds) {
  const Tensor x = RandomFloats({4, 4}, 1);
  const Tensor on_gpu = Eager("Identity", "/gpu:0", {x}).value();
  Tensor sum = on_gpu;
  const int64_t waits = machine().waits;
  for (int i = 0; i < 7; ++i)
    sum = Eager("AddV2", "/gpu:0", {sum, on_gpu}).value();
  EXPECT_NE(sum.device(), nullptr);
  EXPECT_EQ(machine().uploads, 1);
  EXPECT_EQ(machine().downloads, 0);
  EXPECT_EQ(machine().waits, waits);

  const Tensor ratio = Eager("RealDiv", "/cpu:0", {sum, x}).value();
  EXPECT_EQ(machine().downloads, 1);
  EXPECT_TRUE(TensorsNear(
      ratio, Tensor::Of<float>({4, 4}, std::vector<float>(16, 8)), 1e-5));
  EXPECT_EQ(session_->AwaitGpus(), absl::OkStatus());
}

TEST_F(ResidentStepTest, AnOpWithoutADeviceGoesWhereItsInputsAre) {
  const Tensor x = RandomFloats({64}, 1);
  EXPECT_EQ(Eager("Neg", "", {x})->device(), nullptr);
  EXPECT_EQ(machine().opened_gpus, 0);
  const Tensor on_gpu = Eager("Neg", "/gpu:0", {x}).value();
  const Tensor twice = Eager("Neg", "", {on_gpu}).value();
  EXPECT_NE(twice.device(), nullptr);
  EXPECT_EQ(machine().downloads, 0);
  EXPECT_TRUE(AreIdentical(twice.OnHost().value(), x));
}

TEST_F(ResidentStepTest, AResultCountsAgainstTheLimitUntilItIsReleased) {
  session_ =
      Open(Graph(), {"gpu_options.per_process_gpu_memory_fraction=0.0078125"});
  const Tensor x = RandomFloats({1 << 18}, 1);
  std::vector<Tensor> held = {Eager("Identity", "/gpu:0", {x}).value()};
  absl::StatusOr<Tensor> next;
  while (held.size() < 16 && (next = Eager("Neg", "/gpu:0", {held[0]})).ok())
    held.push_back(*next);
  EXPECT_TRUE(absl::IsResourceExhausted(next.status())) << next.status();
  EXPECT_EQ(held.size(), 8);
  held.pop_back();
  EXPECT_EQ(Eager("Neg", "/gpu:0", {held[0]}).status(), absl::OkStatus());
}

}  // namespace
}  // namespace stepscope
