#include "gtest/gtest.h"
#include "runtime/graph/graph_testing.h"
#include "runtime/ops/op_testing.h"
#include "runtime/passes/pass_testing.h"

namespace stepscope {
namespace {

// All but the tail. The scale is {2, 3}, and the shift {5, 7}.
Graph Statistics(int32_t axis = -1) {
  Graph graph;
  AddPlaceholder(graph, "x", {-1, 2});
  AddConstant(graph, "axis", Tensor::Vector<int32_t>({axis}));
  AddConstant(graph, "epsilon", Tensor::Scalar(0.25F));
  AddConstant(graph, "scale", Tensor::Vector<float>({2, 3}));
  AddConstant(graph, "shift", Tensor::Vector<float>({5, 7}));
  AddNode(graph, "mean", "Mean", {"x", "axis"}, {{"keep_dims", true}});
  AddNode(graph, "squares", "SquaredDifference", {"x", "mean"});
  AddNode(graph, "variance", "Mean", {"squares", "axis"},
          {{"keep_dims", true}});
  AddNode(graph, "sum", "AddV2", {"variance", "epsilon"});
  return graph;
}

Graph Distributed(int32_t axis = -1, const std::string& join = "Sub") {
  Graph graph = Statistics(axis);
  AddNode(graph, "inverse", "Rsqrt", {"sum"});
  AddNode(graph, "gain", "Mul", {"inverse", "scale"});
  AddNode(graph, "scaled", "Mul", {"x", "gain"});
  AddNode(graph, "moved", "Mul", {"mean", "gain"});
  AddNode(graph, "offset", join, {"shift", "moved"});
  AddNode(graph, "y", "AddV2", {"scaled", "offset"});
  return graph;
}

Graph Factored() {
  Graph graph = Statistics();
  AddNode(graph, "deviation", "Sqrt", {"sum"});
  AddNode(graph, "centred", "Sub", {"x", "mean"});
  AddNode(graph, "normal", "RealDiv", {"centred", "deviation"});
  AddNode(graph, "scaled", "Mul", {"scale", "normal"});
  AddNode(graph, "y", "AddV2", {"scaled", "shift"});
  return graph;
}

TEST(FuseLayerNorms, FindsTheScaleAndShiftHoweverTheyAreWritten) {
  for (const Graph& graph : {Distributed(), Factored()}) {
    const absl::StatusOr<StepGraph> step = Build(graph, {{"x"}, {"y"}});
    const StepNode y = NodeNamed(step, "y");
    ASSERT_TRUE(y.Is("_LayerNorm")) << Kernels(step);
    EXPECT_EQ(Kernels(step), absl::StrJoin(y.fused_nodes, "+"));
    EXPECT_EQ(y.attrs.Float("epsilon"), 0.25F);
    EXPECT_TRUE(TensorsNear(*step->ConstantOf(y.inputs[1]),
                            Tensor::Vector<float>({2, 3})));
    EXPECT_TRUE(TensorsNear(*step->ConstantOf(y.inputs[2]),
                            Tensor::Vector<float>({5, 7})));
  }
}

TEST(FuseLayerNorms, LeavesWhatOnlyLooksLikeOne) {
  for (const auto& step :
       {Build(Distributed(/*axis=*/0), {{"x"}, {"y"}}),
        Build(Distributed(-1, "AddV2"), {{"x"}, {"y"}}),
        Build(Distributed(), {{"x"}, {"y", "variance"}}),
        Build(Distributed(), {{"x"}, {"y"}}, {.fuse_layer_norms = false})})
    EXPECT_FALSE(NodeNamed(step, "y").Is("_LayerNorm"));
}

TEST(FuseLayerNorms, ItsKernelNormalisesEachRow) {
  ExpectOutputs("_LayerNorm", {{"epsilon", 3.F}},
                {Tensor::Of<float>({2, 2}, {1001, 1003, 4, 4}),
                 Tensor::Vector<float>({2, 4}), Tensor::Vector<float>({5, 7})},
                {Tensor::Of<float>({2, 2}, {4, 9, 5, 7})});
}

}  // namespace
}  // namespace stepscope
