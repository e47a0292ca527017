#include "runtime/ops/op_traits.h"
#include "runtime/passes/pass_testing.h"

namespace stepscope {
namespace {

TEST(Prune, KeepsWhatIsNeededAndStopsAtFeeds) {
  EXPECT_EQ(Kernels(Build(Chain(), {{"x"}, {"b"}})), "a b");
  EXPECT_EQ(Kernels(Build(Chain(), {{"a:0"}, {"b"}})), "b");
  EXPECT_EQ(Kernels(Build(Chain(), {{"x"}, {}, {"a", "x"}})), "a");
}

TEST(Prune, TypesAFeedOfAnUnknownOpByItsReader) {
  Graph graph;
  AddNode(graph, "next", "IteratorGetNext");
  AddNode(graph, "a", "Neg", {"next:1"}, {{"T", DType::kInt64}});
  EXPECT_EQ(NodeNamed(Build(graph, {{"next:1"}, {"a"}}), "next/_feed_1")
                .outputs[0]
                .dtype,
            DType::kInt64);
}

TEST(Prune, RefusesAFaultySignature) {
  const auto error = [](const StepSignature& signature) {
    return Kernels(Build(Chain(), signature));
  };
  EXPECT_EQ(
      error({{}, {"b"}}),
      "INVALID_ARGUMENT: node 'x' (Placeholder): the step needs a value for "
      "this float32[?,3] placeholder, but it is not fed [stepscope/node='x']");
  EXPECT_EQ(
      error({{"x"}, {"nowhere"}}),
      "NOT_FOUND: cannot fetch 'nowhere': the graph has no node 'nowhere'");
  EXPECT_EQ(
      error({{"x"}, {"b:1"}}),
      "INVALID_ARGUMENT: there is no tensor 'b:1': node 'b' (Softmax) has 1 "
      "output");
  EXPECT_EQ(error({{"x", "x:0"}, {"b"}}),
            "INVALID_ARGUMENT: 'x:0' is fed twice");
  EXPECT_EQ(error({{"x"}, {"x"}}),
            "INVALID_ARGUMENT: 'x' is both fed and fetched");
  EXPECT_TRUE(absl::IsInvalidArgument(Build(Chain(), {}).status()));
}

TEST(Prune, ListsEveryMissingOpAtOnce) {
  Graph graph = Chain();
  AddNode(graph, "again", "Exotic", {"unneeded"});
  AddNode(graph, "ours", "_MatMulWithEpilogue", {"again"});
  const absl::Status status = Build(graph, {{}, {"ours"}}).status();
  EXPECT_TRUE(absl::IsUnimplemented(status));
  EXPECT_TRUE(status.message().starts_with(
      "the step needs 2 ops that Stepscope lacks:\n  Exotic (node 'unneeded' "
      "and 1 more)\n  _MatMulWithEpilogue (node 'ours')\n"))
      << status;
}

TEST(Prune, RefusesACycle) {
  Graph graph;
  graph.Add({.name = "a", .op = "Neg", .inputs = {{0, 0}}});
  EXPECT_EQ(Build(graph, {{}, {"a"}}).status().message(),
            "node 'a' (Neg): it depends on itself: the graph has a cycle");
}

TEST(ConnectTensors, RedirectsReadersAndRefusesACycle) {
  StepSignature signature = {{"x"}, {"b"}, {}, {{.from = "x", .to = "a"}}};
  EXPECT_EQ(Kernels(Build(Chain(), signature)), "b");
  signature.connections[0].from = "b";
  EXPECT_TRUE(absl::IsInvalidArgument(Build(Chain(), signature).status()));
}

Graph StockFusion(const std::string& activation) {
  Graph graph;
  AddPlaceholder(graph, "x");
  AddNode(graph, "y", "_FusedMatMul", {"x", "x", "x"},
          {{"T", DType::kFloat32},
           {"fused_ops", std::vector<std::string>{"BiasAdd", activation}}});
  return graph;
}

TEST(ExpandStockOps, TakesAFusedOpApart) {
  const auto step = Build(StockFusion("Elu"), {{"x"}, {"y"}}, kNoRewrites);
  EXPECT_EQ(Ops(step), "MatMul BiasAdd Elu");
  EXPECT_EQ(NodeNamed(step, "y").shown_op, "Elu");
  EXPECT_TRUE(absl::IsUnimplemented(
      Build(StockFusion("Softmax"), {{"x"}, {"y"}}).status()));
}

TEST(InlineCalls, ComputesOnlyTheResultsThatAreRead) {
  Graph graph = Chain();
  AddUnaryFunction(graph, "pair", {"Exp", "Log"});
  AddNode(graph, "call", "pair", {"x"});
  const StepSignature signature = {{"x"}, {"call:1"}};
  EXPECT_EQ(Kernels(Build(graph, signature)), "call/Log");

  const auto kept = Build(graph, signature, {.inline_calls = false});
  EXPECT_EQ(Ops(kept), "StatefulPartitionedCall");
  EXPECT_EQ(Ops(NodeNamed(kept, "call").bodies.at(0)), "Exp Log");
}

TEST(InlineCalls, RefusesRecursion) {
  Graph graph = Chain();
  AddUnaryFunction(graph, "y", {"y"});
  AddNode(graph, "call", "y", {"x"});
  EXPECT_TRUE(absl::IsUnimplemented(Build(graph, {{"x"}, {"call"}}).status()));
}

TEST(FunctionBodies, FoldAConstantArgumentAndMustFitTheirNode) {
  Graph graph = Chain();
  AddUnaryFunction(graph, "exp", {"Exp"});
  AddUnaryFunction(graph, "two", {"Exp", "Log"});
  AddConstant(graph, "zero", Tensor::Scalar(0.F));
  AddIf(graph, "fits", {"x", "zero"}, "exp", "exp");
  AddIf(graph, "misfits", {"x", "zero"}, "exp", "two");
  const StepGraph branch =
      NodeNamed(Build(graph, {{"x"}, {"fits"}}), "fits").bodies.at(1);
  ASSERT_EQ(Kernels(branch), "");
  EXPECT_TRUE(
      AreIdentical(*branch.ConstantOf(branch.fetches[0]), Tensor::Scalar(1.F)));
  EXPECT_TRUE(
      absl::IsInvalidArgument(Build(graph, {{"x"}, {"misfits"}}).status()));
}

TEST(RaiseLoops, LeavesOnlyTheWorkOfTheConditionAndOfTheBody) {
  const StepNode loop =
      NodeNamed(Build(OldStyleLoop(), {{"x"}, {"exit"}}), "enter/_loop");
  EXPECT_EQ(Kernels(loop.bodies.at(0)), "finite");
  EXPECT_EQ(Kernels(loop.bodies.at(1)), "twice");
}

TEST(NestFrames, MakesOneNodeOfALoop) {
  const auto step =
      Build(OldStyleLoop(), {{"x"}, {"exit"}}, {.optimise_loops = false});
  ASSERT_EQ(Ops(step), "While");
  const StepGraph body = NodeNamed(step, "enter/_loop").bodies.at(0);
  EXPECT_EQ(Kernels(body), "merge finite switch twice");
  // What entered and what came back; what leaves and what goes on.
  EXPECT_EQ(body.feeds.size(), 2);
  EXPECT_EQ(body.fetches.size(), 2);
  EXPECT_EQ(Kernels(Build(OldStyleLoop(), {{"x"}, {"twice"}})),
            "INVALID_ARGUMENT: 'twice' is inside a loop, so it cannot be "
            "fetched or run by itself");
}

// How often the step reads the variable, if its reader waits for `earlier`.
int64_t CountReads(const std::string& between, const std::string& earlier) {
  Graph graph = Chain();
  AddNode(graph, "v", "VariableV2", {},
          {{"dtype", DType::kFloat32}, {"shape", Shape()}});
  AddNode(graph, "between", between, {"v"});
  AddNode(graph, "update", "AssignAdd", {"v", "x"});
  AddNode(graph, "test", "IsVariableInitialized", {"v"});
  AddNode(graph, "reader", "Neg", {"between", "^" + earlier});
  return std::ranges::count_if(
      Build(graph, {{"x"}, {"reader"}}, kNoRewrites).value().nodes,
      [](const StepNode& node) { return node.Has(op_traits::kReadsVariable); });
}

TEST(AliasVariables, ReadsAgainOnlyThroughAViewAndAfterAnUpdate) {
  for (const char* view : {"Identity", "Squeeze", "AddN"})
    EXPECT_EQ(CountReads(view, "update"), 2) << view;
  EXPECT_EQ(CountReads("Snapshot", "update"), 1);
  EXPECT_EQ(CountReads("Identity", "test"), 1);
}

}  // namespace
}  // namespace stepscope
