#include "runtime/ops/op_testing.h"
#include "runtime/ops/stateful_testing.h"
#include "runtime/passes/pass_testing.h"
#include "runtime/passes/simplify/share_constants.h"

namespace stepscope {
namespace {

TEST(RemoveIdentities, KeepsOnlyThoseThatWaitOrMove) {
  Graph graph = Chain();
  AddNode(graph, "idle", "NoOp");
  AddNode(graph, "plain", "Identity", {"a", "^idle"});
  AddNode(graph, "waits", "Identity", {"plain", "^b"});
  AddNode(graph, "moves", "Identity", {"waits"}, {}, "/cpu:1");
  const StepSignature signature{{"x"}, {"moves", "plain"}};
  const auto step = Build(graph, signature);
  EXPECT_EQ(Kernels(step), "a b waits moves");
  EXPECT_EQ(step->nodes[step->fetches[1].node].name, "a");
  EXPECT_EQ(NodeNamed(step, "waits").notes,
            std::vector<std::string>{"not removed: it waits for another node"});
  EXPECT_EQ(Kernels(Build(graph, signature, kNoRewrites)),
            "a idle plain b waits moves");
}

TEST(RemoveIdentities, HasASwitchOfItsOwnForGradientMarkers) {
  Graph graph = Chain();
  AddNode(graph, "stop", "StopGradient", {"x"});
  AddNode(graph, "same", "Identity", {"stop"});
  const StepSignature signature = {{"x"}, {"same"}};
  EXPECT_EQ(Kernels(Build(graph, signature, {.remove_markers = false})),
            "stop");
  EXPECT_EQ(Kernels(Build(graph, signature, {.remove_identities = false})),
            "same");
}

TEST(FoldConstants, FoldsKnownShapesAndEveryOutput) {
  Graph graph;
  AddPlaceholder(graph, "x", {2, 3});
  AddNode(graph, "shape", "Shape", {"x"});
  AddNode(graph, "sizes", "Unpack", {"shape"}, {{"num", 2}});
  AddNode(graph, "area", "Mul", {"sizes:0", "sizes:1"});
  const StepSignature signature{{"x"}, {"area", "sizes:1"}};
  const auto step = Build(graph, signature);
  ASSERT_EQ(Kernels(step), "");
  EXPECT_TRUE(
      AreIdentical(*step->ConstantOf(step->fetches[0]), Tensor::Scalar(6)));
  EXPECT_TRUE(
      AreIdentical(*step->ConstantOf(step->fetches[1]), Tensor::Scalar(3)));
  EXPECT_EQ(Kernels(Build(graph, signature, kNoRewrites)), "shape sizes area");
}

TEST(FoldConstants, LeavesWhatIsLargeStatefulOrFaulty) {
  Graph graph;
  AddConstant(graph, "dims", Tensor::Vector<int32_t>({100}));
  AddConstant(graph, "zero", Tensor::Scalar(0));
  AddNode(graph, "large", "Fill", {"dims", "zero"});
  AddNode(graph, "random", "RandomUniform", {"dims"},
          {{"dtype", DType::kFloat32}});
  AddNode(graph, "faulty", "Div", {"zero", "zero"});
  const StepSignature signature{{}, {"large", "random", "faulty"}};
  EXPECT_EQ(Kernels(Build(graph, signature, {.max_folded_bytes = 400})),
            "random faulty");
  const auto step = Build(graph, signature, {.max_folded_bytes = 399});
  EXPECT_EQ(
      NodeNamed(step, "large").notes,
      std::vector<std::string>{"not folded: its int32[100] result is above "
                               "max_folded_constant_in_bytes (399)"});
}

TEST(FoldConstants, FoldsTheKnownPartOfAShape) {
  Graph graph = Chain();
  AddNode(graph, "shape", "Shape", {"x"});
  AddConstant(graph, "zero", Tensor::Scalar(0));
  AddConstant(graph, "one", Tensor::Scalar(1));
  AddNode(graph, "rows", "GatherV2", {"shape", "zero", "zero"});
  AddNode(graph, "columns", "GatherV2", {"shape", "one", "zero"});
  EXPECT_EQ(Kernels(Build(graph, {{"x"}, {"rows", "columns"}})), "shape rows");
}

TEST(FoldVariables, FoldsOnlyAVariableThatTheStepDoesNotWrite) {
  OpSequence session;
  session.NewVariable("v", Tensor::Scalar(7.F));
  Graph graph = Chain();
  for (const char* handle : {"handle", "same_name"})
    AddNode(
        graph, handle, "VarHandleOp", {},
        {{"shared_name", "v"}, {"dtype", DType::kFloat32}, {"shape", Shape()}});
  AddNode(graph, "read", "ReadVariableOp", {"handle"},
          {{"dtype", DType::kFloat32}});
  AddNode(graph, "write", "AssignVariableOp", {"same_name", "x"});
  const SessionMemory memory = {.variables = &session.host()};

  const auto reads = Build(graph, {{}, {"read"}}, {}, memory);
  ASSERT_EQ(Kernels(reads), "");
  EXPECT_TRUE(
      AreIdentical(*reads->ConstantOf(reads->fetches[0]), Tensor::Scalar(7.F)));
  EXPECT_EQ(reads->folded_variables.size(), 1);
  EXPECT_EQ(
      NodeNamed(Build(graph, {{"x"}, {"read"}, {"write"}}, {}, memory), "read")
          .notes,
      std::vector<std::string>{"not folded: the step may write the variable"});
}

// The ops that remain of `x OP number`.
std::string Simplified(const std::string& op, float number) {
  Graph graph = Chain();
  AddConstant(graph, "number", Tensor::Scalar(number));
  AddNode(graph, "y", op, {"x", "number"});
  const auto step = Build(graph, {{"x"}, {"y"}});
  return Kernels(step).empty() ? ""
                               : std::string(NodeNamed(step, "y").op->name);
}

TEST(SimplifyArithmetic, DropsOnlyWhatChangesNoBit) {
  for (const char* op : {"Mul", "Div", "RealDiv", "Pow"})
    EXPECT_EQ(Simplified(op, 1), "") << op;
  for (const char* op : {"Add", "AddV2"}) {
    EXPECT_EQ(Simplified(op, -0.F), "");
    // It turns -0 into +0.
    EXPECT_EQ(Simplified(op, 0), op);
  }
  EXPECT_EQ(Simplified("Sub", 0), "");
  EXPECT_EQ(Simplified("FloorDiv", 1), "FloorDiv");
  EXPECT_EQ(Simplified("Pow", 2), "Square");
}

TEST(SimplifyArithmetic, CancelsANegationAndMovesATransposeIntoAMatMul) {
  Graph graph = Chain();
  AddNode(graph, "back", "Neg", {"a"});
  AddConstant(graph, "order", Tensor::Vector<int32_t>({1, 0}));
  AddNode(graph, "turned", "Transpose", {"x", "order"});
  AddNode(graph, "y", "MatMul", {"back", "turned"});
  const auto step = Build(graph, {{"x"}, {"y"}});
  EXPECT_EQ(Kernels(step), "y");
  EXPECT_FALSE(NodeNamed(step, "y").attrs.Bool("transpose_a"));
  EXPECT_TRUE(NodeNamed(step, "y").attrs.Bool("transpose_b"));
}

TEST(MergeDuplicates, MergesOnlyEqualStatelessNodesOfOneDevice) {
  Graph graph = Chain();
  AddNode(graph, "first", "LeakyRelu", {"x"});
  AddNode(graph, "same", "LeakyRelu", {"x"});
  AddNode(graph, "steeper", "LeakyRelu", {"x"}, {{"alpha", 0.5F}});
  AddNode(graph, "far", "LeakyRelu", {"x"}, {}, "/cpu:1");
  AddNode(graph, "mixed", "RandomShuffle", {"x"});
  AddNode(graph, "remixed", "RandomShuffle", {"x"});
  EXPECT_EQ(
      Kernels(Build(
          graph,
          {{"x"}, {"first", "same", "steeper", "far", "mixed", "remixed"}})),
      "first steeper far mixed remixed");
}

TEST(MergeDuplicates, MergesReadsOfAVariableThatWaitForTheSameNodes) {
  Graph graph = Chain();
  const Attrs floats = {{"dtype", DType::kFloat32}};
  AddNode(graph, "v", "VarHandleOp", {},
          {{"dtype", DType::kFloat32}, {"shape", Shape::UnknownRank()}});
  AddNode(graph, "old", "ReadVariableOp", {"v"}, floats);
  AddNode(graph, "old_too", "ReadVariableOp", {"v"}, floats);
  AddNode(graph, "set", "AssignVariableOp", {"v", "x", "^old", "^old_too"});
  AddNode(graph, "new", "ReadVariableOp", {"v", "^set"}, floats);
  AddNode(graph, "new_too", "ReadVariableOp", {"v", "^set"}, floats);
  EXPECT_EQ(
      Kernels(Build(graph, {{"x"}, {"old", "old_too", "new", "new_too"}})),
      "v old set new");
}

TEST(RemoveDeadBranches, KeepsTheBranchThatAConstantPredicateTakes) {
  for (const bool predicate : {false, true}) {
    Graph graph = Chain();
    AddConstant(graph, "predicate", Tensor::Scalar(predicate));
    AddNode(graph, "switch", "Switch", {"x", "predicate"});
    AddNode(graph, "else", "Exp", {"switch:0"});
    AddNode(graph, "then", "Log", {"switch:1"});
    AddNode(graph, "merge", "Merge", {"else", "then"});
    const auto step = Build(graph, {{"x"}, {"merge"}});
    EXPECT_EQ(Kernels(step), predicate ? "then" : "else");
    EXPECT_FALSE(step->has_dead_tensors);
  }
}

TEST(MoveChannelsLast, TransposesOnlyAtTheEndsOfAChain) {
  Graph graph;
  AddPlaceholder(graph, "x", {1, 2, 6, 4});
  AddConstant(graph, "filter", Iota({1, 1, 2, 3}));
  AddConstant(graph, "floor", Iota({3, 1, 1}));
  AddNode(graph, "conv", "Conv2D", {"x", "filter"},
          {{"strides", Ints{1, 1, 2, 1}},
           {"padding", "VALID"},
           {"data_format", "NCHW"}});
  AddNode(graph, "raised", "Maximum", {"conv", "floor"});
  AddNode(graph, "y", "Softsign", {"raised"});
  const auto step =
      Build(graph, {{"x"}, {"y"}}, {.fuse = false, .fuse_elementwise = false});
  EXPECT_EQ(Ops(step), "Transpose Conv2D Maximum Softsign Transpose");
  EXPECT_EQ(NodeNamed(step, "conv").attrs.Ints("strides"), Ints({1, 2, 1, 1}));
  EXPECT_EQ(NodeNamed(step, "y").outputs[0].shape, Shape({1, 3, 4, 3}));
  EXPECT_EQ(step->TypeOf(step->fetches[0]).shape, Shape({1, 3, 3, 4}));
}

TEST(StripChecks, LeavesNeitherACheckNorItsCondition) {
  Graph graph = Chain();
  AddNode(graph, "finite", "IsFinite", {"x"});
  AddNode(graph, "assert", "Assert", {"finite", "x"});
  AddNode(graph, "checked", "CheckNumerics", {"x"}, {{"message", ""}});
  AddNode(graph, "y", "Exp", {"checked", "^assert"});
  const StepSignature signature = {{"x"}, {"y"}};
  EXPECT_EQ(Kernels(Build(graph, signature, {.strip_checks = true})), "y");
  EXPECT_EQ(NodeNamed(Build(graph, signature), "assert").shown_op, "Assert");
}

TEST(ShareConstants, GivesTwoPlansOneCopyOfALargeConstant) {
  SharedWeights shared;
  const auto plan = [&] {
    Graph graph;
    AddConstant(graph, "weights", Iota({1 << 16}));
    StepGraph step = Pruned(graph, {{}, {"weights"}});
    ShareConstants(shared, step);
    return step;
  };
  const StepGraph first = plan();
  EXPECT_EQ(plan().nodes[0].value.bytes(), first.nodes[0].value.bytes());
}

}  // namespace
}  // namespace stepscope
