// Layout ops, lists, arrays and variables in compiled programs.

#include "runtime/ops/op_testing.h"
#include "runtime/session/lowering/lowering_testing.h"

namespace stepscope {
namespace {

constexpr DType kFloat = DType::kFloat32;
const Attrs kOfFloats = {{"element_dtype", kFloat}};

class LayoutTest : public LoweringTest {
 protected:
  Name Pairs(const std::vector<int32_t>& sizes) {
    return g_.Const(Tensor::Of({std::ssize(sizes) / 2, 2}, sizes));
  }
  Name Computed(const Shape& shape) {
    return g_.Op("Neg", {g_.FeedFloats(shape)});
  }
};

TEST_F(LayoutTest, ViewsOfATensor) {
  const Name x = Computed({4, 6, 2, 4});
  const Name turned = g_.Op("Transpose", {x, g_.List({3, 0, 2, 1})});
  ExpectCompiled(
      {turned, g_.Op("Reshape", {turned, g_.List({-1, 3})}),
       g_.Op("Slice", {x, g_.List({1, 2, 0, 1}), g_.List({2, 3, -1, 2})}),
       g_.Op("Slice", {x, g_.List({1, 0, 0, 0}), g_.List({2, -1, -1, -1})}),
       g_.Op("StridedSlice",
             {x, g_.List({3, 1}), g_.List({0, 6}), g_.List({-2, 3})}),
       g_.Op("ReverseV2", {turned, g_.List({0, 3})}),
       g_.Op("Tile", {x, g_.List({2, 1, 3, 1})}),
       g_.Op("BroadcastTo", {Computed({6, 1}), g_.List({2, 6, 5})}),
       g_.Op("Fill", {g_.List({3, 5}), Computed({})}),
       g_.Outputs("Split", {g_.Int(1), x}, {{"num_split", 3}})[1],
       g_.Outputs("SplitV", {x, g_.List({1, -1}), g_.Int(3)},
                  {{"num_split", 2}})[1],
       g_.Outputs("Unpack", {x}, {{"num", 6}, {"axis", 1}})[4],
       g_.Op("SpaceToDepth", {x}, {{"block_size", 2}}),
       g_.Op("DepthToSpace", {x}, {{"block_size", 2}})});
}

TEST_F(LayoutTest, TensorsThatAreAssembledFromParts) {
  const Name x = Computed({4, 6, 2, 4});
  const Name y = Computed({4, 6, 2, 4});
  const Name margins = Pairs({0, 0, 1, 2, 1, 0, 1, 1});
  ExpectCompiled(
      {g_.Op("ConcatV2", {x, g_.Weights({4, 6, 3, 4}), y, g_.Int(2)}),
       g_.Op("ConcatV2", {x, g_.Const(Iota({4, 0, 2, 4})), y, g_.Int(1)}),
       g_.Op("Pack", {x, y, x}, {{"axis", 1}}), g_.Op("Pack", {x, x, y, y, x}),
       g_.Op("Pad", {x, margins}), g_.Op("PadV2", {x, margins, Computed({})}),
       g_.Op("MirrorPad", {x, margins}, {{"mode", "REFLECT"}}),
       g_.Op("MirrorPad", {x, margins}, {{"mode", "SYMMETRIC"}}),
       g_.Op("SpaceToBatchND", {x, g_.List({2, 3}), Pairs({1, 1, 0, 1})}),
       g_.Op("BatchToSpaceND", {x, g_.List({2, 2}), Pairs({1, 0, 2, 1})}),
       g_.Op("StridedSliceGrad", {g_.List({9, 7, 2, 4}), g_.List({7, 1}),
                                  g_.List({0, 7}), g_.List({-2, 1}), x})});
}

TEST_F(LayoutTest, AFetchMayBeKnownEmptyOrTheSameAsAnother) {
  const Name x = g_.Op("Tanh", {Computed({3, 4})});
  ExpectCompiled({x, g_.Op("Identity", {x}), g_.Op("Shape", {x}),
                  g_.Op("ZerosLike", {x}),
                  g_.Op("Slice", {x, g_.List({1, 1}), g_.List({0, 2})})});
}

TEST_F(LayoutTest, AFedShapeThatChangesGetsAnotherProgram) {
  const Name shape = g_.Feed(
      {Tensor::Vector<int32_t>({2, 6}), Tensor::Vector<int32_t>({4, 3})});
  Compare({g_.Op("Softmax", {g_.Op("Reshape", {Computed({12}), shape})})});
  EXPECT_GT(gpus_.machine().replays, 0);
}

TEST_F(LayoutTest, FedIndicesDoNotTieTheProgramToTheirValues) {
  const Name indices =
      g_.Feed({Tensor::Vector<int32_t>({0, 2}), Tensor::Vector<int32_t>({3, 1}),
               Tensor::Vector<int32_t>({1, 1}), Tensor::Vector<int32_t>({2, 0}),
               Tensor::Vector<int32_t>({3, 3})});
  ExpectCompiled({g_.Op("GatherV2", {Computed({4, 3}), indices, g_.Int(0)})});
}

TEST_F(LayoutTest, AShapeThatTheGpuComputesIsRefused) {
  const Name column = g_.Op("ArgMax", {Computed({3}), g_.Int(0)},
                            {{"output_type", DType::kInt32}});
  ExpectRefused({g_.Op("Fill", {g_.Op("Pack", {column}), Computed({})})},
                "that the GPU computes");
}

TEST_F(LayoutTest, TensorLists) {
  const Name any = g_.Int(-1);
  const Name row = Computed({3});
  Name list = g_.Op("TensorListFromTensor", {Computed({4, 3}), any});
  const Name item =
      g_.Op("TensorListGetItem", {list, g_.Int(2), any}, kOfFloats);
  list = g_.Op("TensorListSetItem", {list, g_.Int(1), row});
  list = g_.Op("TensorListPushBack", {list, g_.Op("Mul", {item, row})});
  const Names popped = g_.Outputs("TensorListPopBack", {list, any}, kOfFloats);
  const Name longer = g_.Op("TensorListResize", {popped[0], g_.Int(6)});
  ExpectCompiled(
      {popped[1], g_.Op("TensorListStack", {longer, any}, kOfFloats),
       g_.Op("TensorListGather", {list, g_.List({4, 0, 0}), any}, kOfFloats)});
}

class ArrayTest : public LayoutTest {
 protected:
  // Returns the handle and the flow of an array with the rows of a [4, 3].
  Names Rows(const std::string& device = "") {
    const Names array =
        g_.Outputs("TensorArrayV3", {g_.Int(4)},
                   {{"dtype", kFloat}, {"clear_after_read", false}}, device);
    return {array[0],
            g_.Op("TensorArrayScatterV3", {array[0], g_.List({3, 1, 0, 2}),
                                           Computed({4, 3}), array[1]})};
  }

  const Attrs kDType = {{"dtype", kFloat}};
};

TEST_F(ArrayTest, AnArrayIsMadeAndReadInOneProgram) {
  const Names a = Rows();
  ExpectCompiled(
      {g_.Op("TensorArrayReadV3", {a[0], g_.Int(1), a[1]}, kDType),
       g_.Op("TensorArrayGatherV3", {a[0], g_.List({2, 0}), a[1]}, kDType)});
}

TEST_F(ArrayTest, NodesOnTheCpuReadAndAddToWhatAGpuWrote) {
  const Names a = Rows("/GPU:0");
  const Names gradient = g_.Outputs("TensorArrayGradV3", a, {{"source", "s"}});
  Name flow = gradient[1];
  for (int i = 0; i < 2; ++i) {
    flow = g_.Op("TensorArrayWriteV3",
                 {gradient[0], g_.Int(1), Computed({3}), flow});
  }
  const GpuStepReport report = Compare(
      {g_.Op("TensorArrayConcatV3", a, kDType),
       g_.Op("TensorArrayReadV3", {gradient[0], g_.Int(1), flow}, kDType)});
  EXPECT_GT(report.host_waits, 1);
}

TEST_F(LayoutTest, AReadSeesTheWritesBeforeItAndNoOthers) {
  const Name a = Variable(RandomFloats({2, 3}, 1));
  const Name b = Variable(RandomFloats({2, 3}, 2));
  const Name old_a = Read(a);
  const Name old_b = Read(b);
  const Name both = g_.Op("NoOp", {"^" + old_a.substr(0, old_a.find(':')),
                                   "^" + old_b.substr(0, old_b.find(':'))});
  const Name swap_a = g_.Op("AssignVariableOp", {a, old_b, both});
  const Name swap_b = g_.Op("AssignVariableOp", {b, old_a, both});
  const Name add = g_.Op("AssignAddVariableOp", {a, Computed({2, 3}), swap_a});
  ExpectCompiled({old_a, g_.Op("Sub", {Read(a, {add}), Read(b, {swap_b})})});
}

TEST_F(LayoutTest, AVariableThatGrowsIsLeftToTheGeneralPath) {
  const Name v = Variable(Iota({1}));
  const Name longer = g_.Op("ConcatV2", {Read(v), Computed({2}), g_.Int(0)});
  EXPECT_FALSE(
      Compare({Read(v, {g_.Op("AssignVariableOp", {v, longer})})}).replayed);
}

}  // namespace
}  // namespace stepscope
