// Which nodes are fused. That fusing keeps the values is tested on whole steps,
// in session/optimisation_test.cc.

#include "runtime/ops/op_testing.h"
#include "runtime/passes/pass_testing.h"

namespace stepscope {
namespace {

// x -> pad -> conv -> bias -> scale -> sum (with x) -> relu
Graph Block(const Tensor& scale = RandomFloats({1, 1, 1, 4}, 1),
            const std::string& sum_device = "") {
  Graph graph;
  AddPlaceholder(graph, "x", {-1, 5, 5, 4});
  AddConstant(graph, "paddings",
              Tensor::Of<int32_t>({4, 2}, {0, 0, 1, 1, 1, 1, 0, 0}));
  AddConstant(graph, "w", RandomFloats({3, 3, 4, 4}, 2));
  AddConstant(graph, "b", RandomFloats({4}, 3));
  AddConstant(graph, "s", scale);
  AddNode(graph, "pad", "Pad", {"x", "paddings"});
  AddNode(graph, "conv", "Conv2D", {"pad", "w"},
          {{"strides", Ints{1, 1, 1, 1}}, {"padding", "VALID"}});
  AddNode(graph, "bias", "BiasAdd", {"conv", "b"});
  AddNode(graph, "scale", "Mul", {"s", "bias"});
  AddNode(graph, "sum", "AddV2", {"x", "scale"}, {}, sum_device);
  AddNode(graph, "relu", "Relu", {"sum"});
  return graph;
}

const StepSignature kWhole = {{"x"}, {"relu"}};

// Without element-wise fusion, which would join what this pass leaves.
absl::StatusOr<StepGraph> Fuse(const Graph& graph,
                               const StepSignature& signature,
                               PassOptions options = {}) {
  options.fuse_elementwise = false;
  return Build(graph, signature, options);
}

TEST(FuseContractions, MakesOneKernelThatNamesItsNodes) {
  const auto step = Fuse(Block(), kWhole);
  EXPECT_EQ(Kernels(step), "pad+conv+bias+scale+sum+relu");
  EXPECT_EQ(NodeNamed(step, "conv").shown_op, "Conv2D");
  EXPECT_EQ(
      std::ranges::find(step->removed, "relu", &RemovedNode::name)->reason,
      "fused into 'conv'");
}

TEST(FuseContractions, FollowsItsSwitches) {
  EXPECT_EQ(Kernels(Fuse(Block(), kWhole, {.fuse = false})),
            "pad conv bias scale sum relu");
  EXPECT_EQ(Kernels(Fuse(Block(), kWhole, {.fold_scales = false})),
            "pad+conv+bias scale sum relu");
  EXPECT_EQ(Kernels(Fuse(Block(), kWhole, {.fold_pads = false})),
            "pad conv+bias+scale+sum+relu");
}

TEST(FuseContractions, StopsAtWhatOthersNeedAndSaysWhy) {
  const auto step = Fuse(Block(), {{"x"}, {"relu", "bias"}});
  EXPECT_EQ(Kernels(step), "pad+conv+bias scale sum relu");
  EXPECT_EQ(
      NodeNamed(step, "conv").notes,
      std::vector<std::string>{
          "nothing more fused: the result is fetched, or has several readers"});
  EXPECT_EQ(Kernels(Fuse(Block(), {{"x"}, {"relu"}, {"scale"}})),
            "pad+conv+bias scale sum relu");
  EXPECT_EQ(Kernels(Fuse(Block(), {{"x", "w"}, {"relu"}})),
            "pad conv bias scale sum relu");
  EXPECT_EQ(Kernels(Fuse(Block(Tensor::Scalar(2.F), "/cpu:1"), kWhole)),
            "pad+conv+bias+scale sum relu");
}

TEST(FuseContractions, AbsorbsOnlyScalesOfWholeChannels) {
  for (const Tensor& scale :
       {RandomFloats({5, 1}, 1), RandomFloats({1, 1, 1, 1, 4}, 1)}) {
    EXPECT_EQ(Kernels(Fuse(Block(scale), kWhole)),
              "pad+conv+bias scale sum relu")
        << scale.Describe();
  }
}

TEST(FuseContractions, AnEinsumIsFlattenedAndFusedInEveryFloatType) {
  for (const DType dtype :
       {DType::kFloat16, DType::kBFloat16, DType::kFloat32, DType::kFloat64}) {
    Graph graph;
    AddNode(graph, "x", "Placeholder", {},
            {{"dtype", dtype}, {"shape", Shape{20, 3, 40}}});
    AddConstant(graph, "w",
                RunOp("Cast", {{"DstT", dtype}}, {RandomFloats({40, 50}, 1)})
                    .value()[0]);
    AddNode(graph, "dense", "Einsum", {"x", "w"},
            {{"equation", "abc,cd->abd"}});
    AddNode(graph, "y", "Softsign", {"dense"});
    EXPECT_EQ(Kernels(Fuse(graph, {{"x"}, {"y"}})),
              "dense/_rows dense+y dense/_result")
        << DTypeName(dtype);
  }
}

}  // namespace
}  // namespace stepscope
