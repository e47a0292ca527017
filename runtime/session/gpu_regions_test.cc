// When a GPU's nodes are compiled, and how their programs meet a step's state,
// its timeout and the other steps.

#include <array>
#include <cmath>
#include <set>
#include <thread>

#include "runtime/ops/resource_store.h"
#include "runtime/ops/variable.h"
#include "runtime/session/gpu_testing.h"

namespace stepscope {
namespace {

using testing::Contains;
using testing::HasSubstr;

constexpr DType kFloat = DType::kFloat32;
const std::string kOnePlan = "stepscope.disable_shape_specialisation=true";

class GpuRegionsTest : public SimulatedGpuTest {
 protected:
  static void Warm(Session& session, const Tensor& x) {
    for (int step = 0; step < 3; ++step)
      ASSERT_EQ(Compute(session, x).status(), absl::OkStatus());
  }

  static absl::StatusOr<std::vector<Tensor>> Run(
      Session& session, const StepSignature& signature, const Tensor& x,
      const StepOptions& options = {}) {
    ASSIGN_OR_RETURN(const auto step, session.Prepare(signature));
    return step->Run({x}, options);
  }

  // "set" assigns x to both variables, and "train" adds x * gain to the total.
  static Graph Accumulator() {
    Graph graph;
    AddPlaceholder(graph, "x");
    for (const std::string name : {"total", "gain"}) {
      AddNode(graph, name, "VarHandleOp", {},
              {{"dtype", kFloat},
               {"shape", Shape::UnknownRank()},
               {"shared_name", name}});
      AddNode(graph, "set_" + name, "AssignVariableOp", {name, "x"});
    }
    AddNode(graph, "set", "NoOp", {"^set_total", "^set_gain"});
    AddNode(graph, "factor", "ReadVariableOp", {"gain"}, {{"dtype", kFloat}});
    AddNode(graph, "more", "Mul", {"x", "factor"});
    AddNode(graph, "train", "AssignAddVariableOp", {"total", "more"});
    AddNode(graph, "y", "ReadVariableOp", {"total", "^train"},
            {{"dtype", kFloat}});
    return graph;
  }

  // Doubles x until it reaches 100, which 0 never does.
  static Graph Doubling() {
    Graph graph;
    AddPlaceholder(graph, "x", {});
    AddConstant(graph, "hundred", Tensor::Scalar(100.F));
    AddNode(graph, "limit", "Enter", {"hundred"},
            {{"frame_name", "loop"}, {"is_constant", true}});
    AddNode(graph, "enter", "Enter", {"x"}, {{"frame_name", "loop"}});
    graph.Add(
        {.name = "value",
         .op = "Merge",
         .inputs = {*graph.ResolveTensor("enter"), {graph.size() + 5, 0}}});
    AddNode(graph, "less", "Less", {"value", "limit"});
    AddNode(graph, "goes_on", "LoopCond", {"less"});
    AddNode(graph, "switch", "Switch", {"value", "goes_on"});
    AddNode(graph, "double", "AddV2", {"switch:1", "switch:1"});
    AddNode(graph, "next", "NextIteration", {"double"});
    AddNode(graph, "y", "Exit", {"switch:0"});
    return graph;
  }

  const StepSignature kSet = {{"x"}, {}, {"set"}};
  const StepSignature kTrain = {{"x"}, {}, {"train"}};
};

TEST_F(GpuRegionsTest, AStepThatRunsOnceCompilesNothing) {
  const auto session = Open(Layers());
  EXPECT_THAT(Count(*session, Iota({2, 8})).notes,
              Contains("The GPU nodes from 'first' on run one by one: too few "
                       "steps had the same shapes."));
  EXPECT_EQ(machine().captures, 0);
}

TEST_F(GpuRegionsTest, ShapesThatStayAreCompiledOnce) {
  const auto session = Open(Layers());
  for (const int64_t rows : {2, 3}) {
    Warm(*session, Iota({rows, 8}));
    const int64_t captures = machine().captures;
    for (int step = 0; step < 20; ++step)
      EXPECT_TRUE(Count(*session, Iota({rows, 8})).replayed);
    EXPECT_EQ(machine().captures, captures);
  }
}

TEST_F(GpuRegionsTest, ShapesThatKeepChangingCauseLittleCompiling) {
  const auto session = Open(Layers(), {kOnePlan});
  std::set<int64_t> replayed;
  for (int64_t step = 0; step < 120; ++step) {
    const int64_t rows = 1 + step / 4;
    if (Count(*session, Iota({rows, 8})).replayed) replayed.insert(rows);
  }
  EXPECT_THAT(replayed, testing::ElementsAre(1));
}

TEST_F(GpuRegionsTest, ShapesThatTakeTurnsEachGetAProgram) {
  const auto session = Open(Layers());
  for (uint32_t step = 0; step < 20; ++step)
    ASSERT_TRUE(AgreesWithCpu(*session, Layers(),
                              RandomFloats({2 + step % 2, 8}, step)));
  EXPECT_TRUE(Count(*session, Iota({2, 8})).replayed);
  EXPECT_TRUE(Count(*session, Iota({3, 8})).replayed);
}

TEST_F(GpuRegionsTest, AProgramHoldsOnlyForTheValuesThatShapedIt) {
  Graph graph;
  AddPlaceholder(graph, "x");
  AddNode(graph, "axis", "Placeholder", {}, {{"dtype", DType::kInt32}});
  AddNode(graph, "y", "Sum", {"x", "axis"});
  const auto session = Open(graph);
  const auto step = session->Prepare({{"x", "axis"}, {"y"}}).value();
  for (const int32_t axis : {0, 0, 0, 0, 1, 0}) {
    EXPECT_TRUE(
        TensorsNear(step->Run({Iota({2, 2}), Tensor::Scalar(axis)}).value()[0],
                    axis == 0 ? Tensor::Vector<float>({2, 4})
                              : Tensor::Vector<float>({1, 5})));
  }
  EXPECT_EQ(machine().replays, 3);
}

TEST_F(GpuRegionsTest, EachSwitchTurnsOffItsPart) {
  const auto direct = Open(Layers(), {"stepscope.disable_gpu_replay=true"});
  Warm(*direct, Iota({2, 8}));
  machine().launches = 0;
  const GpuStepReport compiled = Count(*direct, Iota({2, 8}));
  EXPECT_EQ(compiled.launches, machine().launches);
  EXPECT_EQ(compiled.host_waits, 1);
  EXPECT_THAT(compiled.notes[0], HasSubstr("disable_gpu_replay is set"));

  const auto simple = Open(Layers(), {"stepscope.disable_gpu_compiler=true"});
  Warm(*simple, Iota({2, 8}));
  machine().launches = 0;
  const GpuStepReport general = Count(*simple, Iota({2, 8}));
  EXPECT_EQ(general.launches, machine().launches);
  // It waits for its fetch, and then for whatever else may be queued.
  EXPECT_EQ(general.host_waits, 2);
  // Each matmul reads 2 x 8 and 8 x 8 floats, and writes 2 x 8.
  EXPECT_EQ(general.bytes_moved, 2 * 4 * (16 + 64 + 16));
  EXPECT_EQ(general.bytes_moved_outside_contractions, 0);
  EXPECT_THAT(general.notes, Contains(HasSubstr("disable_gpu_compiler")));
}

TEST_F(GpuRegionsTest, ATrainingStepUpdatesInPlaceWithOneWait) {
  ResourceStore store;
  const auto session = Open(Accumulator(), {}, {.shared_resources = &store});
  const auto variable = [&](const std::string& name) {
    const Tensor handle =
        store.FindOrCreate("", name, [] { return nullptr; }).value();
    return ObjectOf<Variable>(handle).value();
  };
  // A second assignment stops the plan from taking the gain for a constant.
  for (int round = 0; round < 2; ++round) {
    ASSERT_TRUE(Run(*session, kSet, Iota({64})).ok());
    for (int step = 0; step < 3; ++step)
      ASSERT_TRUE(Run(*session, kTrain, Iota({64})).ok());
  }
  const uint64_t gains = variable("gain")->version();
  const uint64_t totals = variable("total")->version();
  machine().waits = machine().peer_copies = machine().replays = 0;
  GpuStepReport report;
  ASSERT_TRUE(Run(*session, kTrain, Iota({64}), {.gpu = &report}).ok());
  EXPECT_TRUE(report.replayed);
  EXPECT_EQ(report.host_waits, 1);
  EXPECT_EQ(machine().waits, 1);
  EXPECT_EQ(machine().peer_copies, 0);
  EXPECT_EQ(variable("gain")->version(), gains);
  EXPECT_EQ(variable("total")->version(), totals + 1);

  // A value that was read never changes afterwards.
  const Tensor before = variable("total")->ReadInPlace(kFloat).value();
  ASSERT_TRUE(Run(*session, kTrain, Iota({64})).ok());
  EXPECT_EQ(before.OnHost()->data<float>()[3], 3 + 4 * 9);
  EXPECT_EQ(variable("total")->Read(kFloat)->data<float>()[3], 3 + 5 * 9);
}

TEST_F(GpuRegionsTest, AVariableOfANewShapeLeavesItsProgram) {
  const auto session = Open(Accumulator());
  const Tensor one = Tensor::Scalar(1.F);
  for (const int64_t size : {4, 4, 6}) {
    ASSERT_TRUE(Run(*session, kSet, Iota({size})).ok());
    for (int step = 1; step <= 4; ++step) {
      const Tensor total = Compute(*session, one).value();
      ASSERT_EQ(total.shape(), Shape({size}));
      EXPECT_EQ(total.data<float>()[3], 3 + 3 * step);
    }
  }
  EXPECT_GT(machine().replays, 0);
}

TEST_F(GpuRegionsTest, ConcurrentStepsLoseNoUpdateAndKeepTheirOwnResults) {
  Graph graph = Accumulator();
  AddNode(graph, "own", "Square", {"x"});
  const auto session = Open(graph);
  const auto filled = [](float value) {
    return Tensor::Vector(std::vector(300, value));
  };
  ASSERT_TRUE(Run(*session, kSet, filled(1)).ok());
  {
    std::array<std::jthread, 4> clients;
    for (size_t client = 0; client < clients.size(); ++client) {
      clients[client] = std::jthread([&, x = static_cast<float>(client)] {
        for (int step = 0; step < 25; ++step) {
          EXPECT_TRUE(TensorsNear(
              Run(*session, {{"x"}, {"own"}, {"train"}}, filled(x)).value()[0],
              filled(x * x)));
        }
      });
    }
  }
  EXPECT_GT(machine().replays, 0);
  EXPECT_TRUE(TensorsNear(*Compute(*session, filled(0)),
                          filled(1 + 25 * (0 + 1 + 2 + 3))));
}

TEST_F(GpuRegionsTest, RandomNumbersContinueTheHostsStream) {
  Graph graph;
  AddPlaceholder(graph, "x", {9});
  AddConstant(graph, "size", Tensor::Vector<int32_t>({9}));
  AddNode(graph, "noise", "RandomStandardNormal", {"size"},
          {{"dtype", kFloat}, {"seed", 3}, {"seed2", 4}});
  AddNode(graph, "y", "AddV2", {"x", "noise"});
  const auto session = Open(graph);
  const auto on_cpu = Open(graph, {"device_count.GPU=0"});
  const auto uploads_of = [&](const std::string& fetch) {
    const StepSignature signature = {{"x"}, {fetch}};
    machine().uploads = 0;
    EXPECT_TRUE(TensorsNear(Run(*session, signature, Iota({9})).value()[0],
                            Run(*on_cpu, signature, Iota({9})).value()[0],
                            1e-5));
    return machine().uploads.load();
  };
  for (int step = 0; step < 3; ++step) uploads_of("y");
  EXPECT_EQ(uploads_of("y"), 1);
  // Another plan draws from the same stream.
  uploads_of("noise");
  EXPECT_EQ(uploads_of("y"), 2);
  EXPECT_EQ(uploads_of("y"), 1);
}

TEST_F(GpuRegionsTest, AStepWithATimeoutReplaysUnlessItCouldNeverEnd) {
  const auto layers = Open(Layers(), {"operation_timeout_in_ms=60000"});
  Warm(*layers, Iota({2, 8}));
  EXPECT_TRUE(Count(*layers, Iota({2, 8})).replayed);

  const auto loop = Open(Doubling());
  Warm(*loop, Tensor::Scalar(1.F));
  tensorflow::RunOptions hurried;
  hurried.set_timeout_in_ms(30);
  EXPECT_TRUE(absl::IsDeadlineExceeded(
      Compute(*loop, Tensor::Scalar(0.F), {.run_options = &hurried}).status()));
  EXPECT_EQ(*Compute(*loop, Tensor::Scalar(3.F))->data<float>(), 192);
}

TEST_F(GpuRegionsTest, CancellingStopsALoopOnTheGpu) {
  const auto loop = Open(Doubling());
  Warm(*loop, Tensor::Scalar(1.F));
  Cancellation cancellation;
  const std::jthread user([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    cancellation.Cancel(absl::CancelledError("enough"));
  });
  EXPECT_TRUE(absl::IsCancelled(
      Compute(*loop, Tensor::Scalar(0.F), {.cancellation = &cancellation})
          .status()));
  EXPECT_EQ(*Compute(*loop, Tensor::Scalar(3.F))->data<float>(), 192);
}

TEST_F(GpuRegionsTest, WithoutRoomForAnArenaTheNodesRunOneByOne) {
  Graph graph;
  AddPlaceholder(graph, "x");
  AddNode(graph, "y", "Neg", {"x"});
  // The simple kernel works in place on 3 MiB, but a program needs 6 MiB, and
  // the limit is 4 MiB.
  const auto session =
      Open(graph, {"gpu_options.per_process_gpu_memory_fraction=0.00390625"});
  const Tensor x = Iota({3 << 18});
  Warm(*session, x);
  EXPECT_THAT(Count(*session, x).notes,
              Contains(AllOf(HasSubstr("from 'y' on run one by one"),
                             HasSubstr("memory"))));
  EXPECT_TRUE(AgreesWithCpu(*session, graph, x));
}

TEST_F(GpuRegionsTest, AProgramGivesUpItsMemoryForAStepThatNeedsIt) {
  Graph graph;
  AddPlaceholder(graph, "x");
  AddNode(graph, "y", "Neg", {"x"});
  // Of 4 MiB, the program keeps 2, and the other step needs 3.
  const auto session = Open(
      graph,
      {kOnePlan, "gpu_options.per_process_gpu_memory_fraction=0.00390625"});
  const Tensor x = Iota({1 << 18});
  Warm(*session, x);
  ASSERT_TRUE(Count(*session, x).replayed);
  EXPECT_TRUE(AgreesWithCpu(*session, graph, Iota({3 << 18})));
  EXPECT_THAT(Count(*session, x).notes,
              Contains(HasSubstr("another step needed the memory")));
  for (int step = 0; step < 8; ++step) Count(*session, x);
  EXPECT_TRUE(Count(*session, x).replayed);
}

TEST_F(GpuRegionsTest, AProgramSeesWhatAnotherStepAssigns) {
  Graph graph = Accumulator();
  AddNode(graph, "scaled", "Tanh", {"more"});
  const auto session = Open(graph);
  // The first value becomes a constant of the plan, and the others do not.
  for (const float gain : {0.1F, 0.2F, 0.3F}) {
    ASSERT_TRUE(Run(*session, kSet, Tensor::Vector<float>({gain, 0})).ok());
    GpuStepReport report;
    for (int step = 0; step < 4; ++step) {
      EXPECT_TRUE(
          TensorsNear(Run(*session, {{"x"}, {"scaled"}},
                          Tensor::Vector<float>({2, 2}), {.gpu = &report})
                          .value()[0],
                      Tensor::Vector<float>({std::tanh(2 * gain), 0}), 1e-6));
    }
    EXPECT_TRUE(report.replayed);
  }
}

TEST_F(GpuRegionsTest, TrainingWithDropoutGivesTheGeneralPathsVeryNumbers) {
  Graph graph = Accumulator();
  AddConstant(graph, "size", Tensor::Vector<int32_t>({300}));
  AddConstant(graph, "rate", Tensor::Scalar(0.3F));
  AddNode(graph, "draws", "RandomUniform", {"size"},
          {{"dtype", kFloat}, {"seed", 3}, {"seed2", 4}});
  AddNode(graph, "keeps", "Greater", {"draws", "rate"});
  AddNode(graph, "gradient", "SelectV2", {"keeps", "more", "rate"});
  AddNode(graph, "descend", "ResourceApplyMomentum",
          {"gain", "total", "rate", "gradient", "rate"});
  AddNode(graph, "trained", "ReadVariableOp", {"gain", "^descend"},
          {{"dtype", kFloat}});
  using enum SimulatedMachine::Compiler;
  for (const auto compiler : {kNone, kHost}) {
    machine().compiler = compiler;
    const auto compiled = Open(graph);
    const auto general = Open(graph, {"stepscope.disable_gpu_compiler=true"});
    for (Session* session : {compiled.get(), general.get()})
      ASSERT_TRUE(Run(*session, kSet, RandomFloats({300}, 1)).ok());
    GpuStepReport report;
    for (uint32_t step = 0; step < 8; ++step) {
      const StepSignature train = {{"x"}, {"trained"}};
      const Tensor x = RandomFloats({300}, step);
      EXPECT_TRUE(
          TensorsNear(Run(*compiled, train, x, {.gpu = &report}).value()[0],
                      Run(*general, train, x).value()[0], 0));
    }
    EXPECT_TRUE(report.replayed);
    EXPECT_EQ(report.host_waits, 1);
  }
  EXPECT_GT(machine().generated_runs, 0);
}

// Keras keeps a dropout layer's seed in an integer variable, on the CPU.
TEST_F(GpuRegionsTest, SeedsThatTheHostAdvancesCostOneUploadAndNoWait) {
  constexpr DType kInteger = DType::kInt64;
  Graph graph;
  AddPlaceholder(graph, "x");
  AddConstant(graph, "size", Tensor::Vector<int32_t>({8}));
  AddConstant(graph, "stride", Tensor::Vector<int64_t>({1, -7}));
  AddConstant(graph, "philox", Tensor::Scalar<int32_t>(1));
  AddNode(graph, "state", "VarHandleOp", {},
          {{"dtype", kInteger}, {"shape", Shape{2}}});
  AddNode(graph, "set", "AssignVariableOp", {"state", "stride"});
  AddNode(graph, "old", "ReadVariableOp", {"state"}, {{"dtype", kInteger}});
  AddNode(graph, "new", "AddV2", {"old", "stride"});
  AddNode(graph, "advance", "AssignVariableOp", {"state", "new"});
  AddNode(graph, "seed", "Mul", {"old", "new"});
  AddNode(graph, "key", "StatelessRandomGetKeyCounter", {"seed"});
  AddNode(graph, "draws", "StatelessRandomUniformV2",
          {"size", "key:0", "key:1", "philox"});
  AddNode(graph, "exp", "Exp", {"x"});
  AddNode(graph, "y", "Maximum", {"exp", "draws"});
  machine().compiler = SimulatedMachine::Compiler::kHost;
  const auto gpu = Open(graph);
  const auto cpu = Open(graph, {"device_count.GPU=0"});
  const Tensor x = Tensor::Vector(std::vector(8, -100.F));
  for (Session* session : {gpu.get(), cpu.get()})
    ASSERT_TRUE(Run(*session, kSet, x).ok());
  const StepSignature draw = {{"x"}, {"y"}, {"advance"}};
  GpuStepReport report;
  int64_t uploads = 0;
  for (int step = 0; step < 6; ++step) {
    uploads = machine().uploads;
    EXPECT_TRUE(TensorsNear(Run(*gpu, draw, x, {.gpu = &report}).value()[0],
                            Run(*cpu, draw, x).value()[0], 0));
  }
  EXPECT_EQ(machine().uploads, uploads + 1);
  EXPECT_EQ(report.launches, 1);
  EXPECT_EQ(report.host_waits, 1);
  EXPECT_TRUE(report.replayed);
}

TEST_F(GpuRegionsTest, ANodeOnTheCpuSplitsAStepInTwoPrograms) {
  Graph graph;
  AddPlaceholder(graph, "x");
  AddNode(graph, "exp", "Exp", {"x"});
  AddNode(graph, "special", "Lgamma", {"exp"});
  AddNode(graph, "y", "Sub", {"special", "exp"});
  const auto session = Open(graph);
  for (uint32_t seed = 0; seed < 5; ++seed)
    ASSERT_TRUE(AgreesWithCpu(*session, graph, RandomFloats({7}, seed)));
  const GpuStepReport report = Count(*session, Iota({7}));
  EXPECT_EQ(report.notes[0], "Warm steps replay as 2 CUDA graphs.");
  EXPECT_EQ(report.host_waits, 2);
}

TEST_F(GpuRegionsTest, AnErrorNamesItsNodeOnEitherPath) {
  Graph graph;
  AddPlaceholder(graph, "x");
  AddNode(graph, "exp", "Exp", {"x"});
  AddNode(graph, "y", "MatMul", {"exp", "exp"});
  const auto session = Open(graph);
  Warm(*session, Iota({2, 2}));
  for (int step = 0; step < 4; ++step) {
    EXPECT_THAT(Compute(*session, Iota({2, 3})).status().message(),
                testing::StartsWith("node 'y' (MatMul): "));
  }
}

}  // namespace
}  // namespace stepscope
