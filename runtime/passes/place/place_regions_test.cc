#include "runtime/passes/place/place_regions.h"

#include "gmock/gmock.h"
#include "runtime/passes/pass_testing.h"
#include "runtime/passes/place/region_testing.h"

namespace stepscope {
namespace {

using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;

constexpr DType kFloat = DType::kFloat32;

// Adds a variable, and a node called `name` that multiplies `input` by it.
void AddDense(Graph& graph, const std::string& name, const std::string& input,
              int64_t width, const std::string& device = "") {
  AddNode(graph, name + "/w", "VarHandleOp", {},
          {{"dtype", kFloat}, {"shape", Shape{width, width}}});
  AddNode(graph, name + "/read", "ReadVariableOp", {name + "/w"},
          {{"dtype", kFloat}});
  AddNode(graph, name, "MatMul", {input, name + "/read"}, {}, device);
}

Graph Dense(int64_t rows, int64_t width) {
  Graph graph;
  AddPlaceholder(graph, "x", {rows, width});
  AddDense(graph, "y", "x", width);
  return graph;
}

const StepSignature kStep = {{"x"}, {"y"}};

TEST(PlaceRegions, PutsSmallWorkOnTheCpuAndLargeWorkOnTheGpu) {
  const PlacedByCost small = PlaceByCost(Dense(1, 8), kStep);
  EXPECT_FALSE(small.IsOnGpu("y") || small.IsOnGpu("y/w"));
  EXPECT_FALSE(small.verdicts.has_close_call());
  EXPECT_THAT(small.Of("y").reason,
              ContainsRegex("about .*s on the CPU and about .*s on the GPU$"));
  const PlacedByCost large = PlaceByCost(Dense(1024, 2048), kStep);
  EXPECT_TRUE(large.IsOnGpu("y") && large.IsOnGpu("y/w"));
  EXPECT_FALSE(large.verdicts.has_close_call());
}

TEST(PlaceRegions, CountsTheCopiesAndTheThreads) {
  Graph graph;
  AddPlaceholder(graph, "x", {1 << 24});
  AddNode(graph, "y", "Neg", {"x"});
  const auto is_on_gpu = [&](const StepConditions& conditions) {
    return PlaceByCost(graph, kStep, conditions, CloseCalls::kByEstimate)
        .IsOnGpu("y");
  };
  EXPECT_FALSE(is_on_gpu({.cpu_threads = 4}));
  EXPECT_TRUE(is_on_gpu({.leaves_results_on_gpu = true}));
  EXPECT_FALSE(is_on_gpu({.cpu_threads = 16, .leaves_results_on_gpu = true}));
}

TEST(PlaceRegions, DecidesEachRegionByItself) {
  Graph graph = Dense(1024, 2048);
  AddConstant(graph, "axes", Tensor::Vector<int32_t>({0, 1}));
  AddNode(graph, "sum", "Sum", {"y", "axes"});
  AddNode(graph, "text", "AsString", {"sum"});
  AddNode(graph, "number", "StringToNumber", {"text"});
  AddNode(graph, "tail", "Neg", {"number"});
  const PlacedByCost placed = PlaceByCost(graph, {{"x"}, {"tail"}});
  EXPECT_TRUE(placed.IsOnGpu("sum") && placed.IsOnGpu("axes"));
  EXPECT_FALSE(placed.IsOnGpu("tail"));
  EXPECT_THAT(placed.Of("text").reason, HasSubstr("has no GPU kernel"));
}

TEST(PlaceRegions, KeepsRequestsPinsAndColocation) {
  Graph graph = Dense(1024, 2048);
  AddPlaceholder(graph, "z", {2});
  AddNode(graph, "asks", "Neg", {"z"}, {}, "/gpu:0");
  AddNode(graph, "pinned", "Exp", {"z"});
  AddPlaceholder(graph, "u", {2});
  AddNode(graph, "beside", "Abs", {"u"},
          {{"_class", std::vector<std::string>{"loc:@y"}}});
  const StepSignature all = {{"x", "z", "u"},
                             {"y", "asks", "pinned", "beside"}};
  const PlacedByCost placed = PlaceByCost(graph, all, {}, CloseCalls::kOnCpu,
                                          {.pins = {{"pinned", "GPU:0"}}});
  for (const char* name : {"asks", "pinned", "beside"})
    EXPECT_TRUE(placed.IsOnGpu(name)) << name;
  const PlacedByCost on_cpu = PlaceByCost(graph, all, {}, CloseCalls::kOnGpu,
                                          {.pins = {{"y", "CPU:0"}}});
  EXPECT_FALSE(on_cpu.IsOnGpu("y") || on_cpu.IsOnGpu("beside"));
}

TEST(PlaceRegions, StaysBetweenNodesThatAskForTheGpu) {
  Graph graph;
  AddPlaceholder(graph, "x", {8});
  AddNode(graph, "a", "Neg", {"x"}, {}, "/gpu:0");
  AddNode(graph, "between", "Exp", {"a"}, {}, "/job:localhost");
  AddNode(graph, "y", "Neg", {"between"}, {}, "/gpu:0");
  const Placement between =
      PlaceByCost(graph, kStep, {}, CloseCalls::kByEstimate).Of("between");
  EXPECT_EQ(between.device, 1);
  EXPECT_THAT(between.reason, HasSubstr("its region should take"));
}

TEST(PlaceRegions, AnOpenShapeIsACloseCallUntilFeedsAreSeen) {
  const Graph graph = Dense(-1, 256);
  const PlacedByCost open = PlaceByCost(graph, kStep);
  EXPECT_TRUE(open.verdicts.has_close_call());
  EXPECT_FALSE(open.IsOnGpu("y"));
  EXPECT_THAT(open.Of("y").reason, EndsWith(kCloseCallWords));
  EXPECT_TRUE(PlaceByCost(graph, kStep, {}, CloseCalls::kOnGpu).IsOnGpu("y"));
  for (const int64_t rows : {1, 4096}) {
    const Tensor feed = *Tensor::Create(kFloat, {rows, 256});
    const PlacedByCost seen = PlaceByCost(graph, kStep, {.feeds = {&feed, 1}});
    EXPECT_FALSE(seen.verdicts.has_close_call());
    EXPECT_EQ(seen.IsOnGpu("y"), rows > 1);
  }
  // Even a single row is enough work here.
  EXPECT_TRUE(PlaceByCost(Dense(-1, 8192), kStep).IsOnGpu("y"));
}

TEST(PlaceRegions, SurvivesFeedsThatDoNotFit) {
  for (const Tensor& feed : {Tensor::Scalar(1.F), Tensor::Vector<float>({}),
                             Tensor::Scalar<std::string>("text")}) {
    EXPECT_FALSE(
        PlaceByCost(Dense(-1, 8), kStep, {.feeds = {&feed, 1}}).IsOnGpu("y"));
  }
}

// An old-style loop that squares a matrix for as long as `i < limit`.
Graph Squaring(const Tensor& limit) {
  Graph graph;
  AddPlaceholder(graph, "x", {96, 96});
  AddConstant(graph, "zero", Tensor::Scalar<int32_t>(0));
  AddConstant(graph, "one", Tensor::Scalar<int32_t>(1));
  if (limit.has_value()) {
    AddConstant(graph, "limit", limit);
  } else {
    AddConstant(graph, "axes", Tensor::Vector<int32_t>({0, 1}));
    AddNode(graph, "sum", "Sum", {"x", "axes"});
    AddNode(graph, "limit", "Cast", {"sum"}, {{"DstT", DType::kInt32}});
  }
  for (const std::string name : {"limit", "one", "zero", "x"}) {
    AddNode(graph, name + "_in", "Enter", {name},
            {{"frame_name", "loop"},
             {"is_constant", name == "limit" || name == "one"}});
  }
  // The second inputs are the NextIteration nodes below.
  const NodeId first = graph.size();
  graph.Add({"i", "Merge", "", {{first - 2, 0}, {first + 8, 0}}});
  graph.Add({"m", "Merge", "", {{first - 1, 0}, {first + 9, 0}}});
  AddNode(graph, "less", "Less", {"i", "limit_in"});
  AddNode(graph, "condition", "LoopCond", {"less"});
  AddNode(graph, "i_switch", "Switch", {"i", "condition"});
  AddNode(graph, "m_switch", "Switch", {"m", "condition"});
  AddNode(graph, "count", "AddV2", {"i_switch:1", "one_in"});
  AddNode(graph, "square", "MatMul", {"m_switch:1", "m_switch:1"});
  AddNode(graph, "i_next", "NextIteration", {"count"});
  AddNode(graph, "m_next", "NextIteration", {"square"});
  AddNode(graph, "y", "Exit", {"m_switch:0"});
  return graph;
}

TEST(PlaceRegions, MultipliesALoopByItsTrips) {
  const auto placed = [](const Tensor& limit) {
    return PlaceByCost(Squaring(limit), kStep);
  };
  EXPECT_FALSE(placed(Tensor::Scalar<int32_t>(1)).IsOnGpu("square"));
  const PlacedByCost many = placed(Tensor::Scalar<int32_t>(1000));
  EXPECT_TRUE(many.IsOnGpu("square") && many.IsOnGpu("y"));
  EXPECT_FALSE(many.verdicts.has_close_call());
  const PlacedByCost unknown = placed(Tensor());
  EXPECT_TRUE(unknown.verdicts.has_close_call());
  EXPECT_THAT(unknown.Of("square").reason, HasSubstr("at least"));
}

TEST(PlaceRegions, MovesTheBodiesOfABranchWithIt) {
  Graph graph;
  AddPlaceholder(graph, "x", {});
  AddUnaryFunction(graph, "negate", {"Neg"});
  AddIf(graph, "y", {"x", "x"}, "negate", "negate");
  const PlacedByCost placed = PlaceByCost(graph, kStep);
  EXPECT_FALSE(placed.IsOnGpu("y") || placed.IsOnGpu("y/then_branch/Neg"));
}

}  // namespace
}  // namespace stepscope
