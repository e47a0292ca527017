#include "runtime/kernels/array/array_testing.h"

namespace stepscope {
namespace {

TEST(SpaceToBatch, PadsAndBatchToSpaceCrops) {
  const Tensor space = Floats({1, 2, 3}, {1, 2, 3, 4, 5, 6});
  const Tensor batch = Floats({4, 1, 2}, {0, 2, 1, 3, 0, 5, 4, 6});
  const Tensor block = Longs({2, 2});
  const Tensor margins = Pairs({0, 0, 1, 0});
  ExpectOutputs("SpaceToBatchND", {}, {space, block, margins}, {batch});
  ExpectOutputs("BatchToSpaceND", {}, {batch, block, margins}, {space});
  ExpectOutputs("BatchToSpaceND", {},
                {Empty({0, 1}), Longs({kHuge}), Pairs({0, 0})},
                {Empty({0, kHuge})});
}

TEST(SpaceToBatch, RefusesBlocksThatDoNotFit) {
  const Tensor x = Iota({2, 3});
  ExpectInvalid("SpaceToBatchND", {}, {x, Longs({2}), Pairs({0, 0})},
                "not a multiple of 2");
  ExpectInvalid("SpaceToBatchND", {}, {x, Longs({0}), Pairs({0, 0})},
                "must be positive");
  ExpectInvalid("SpaceToBatchND", {}, {x, Longs({1, 1}), Pairs({0, 0, 0, 0})},
                "needs a batch dimension");
  ExpectInvalid("BatchToSpaceND", {}, {x, Longs({2}), Pairs({4, 3})},
                "cannot crop 7");
}

TEST(DepthToSpace, UndoesSpaceToDepth) {
  const Attrs nhwc = {{"block_size", 2}};
  const Tensor space = Floats({1, 2, 4, 1}, {0, 1, 4, 5, 2, 3, 6, 7});
  ExpectOutputs("DepthToSpace", nhwc, {Iota({1, 1, 2, 4})}, {space});
  ExpectOutputs("SpaceToDepth", nhwc, {space}, {Iota({1, 1, 2, 4})});

  const Attrs nchw = {{"block_size", 2}, {"data_format", "NCHW"}};
  const Tensor planes = Floats({1, 2, 2, 2}, {0, 2, 4, 6, 1, 3, 5, 7});
  ExpectOutputs("DepthToSpace", nchw, {Iota({1, 8, 1, 1})}, {planes});
  ExpectOutputs("SpaceToDepth", nchw, {planes}, {Iota({1, 8, 1, 1})});

  ExpectInvalid("DepthToSpace", nhwc, {Iota({1, 1, 1, 3})}, "the depth is 3");
  ExpectInvalid("DepthToSpace", {{"block_size", kHuge}}, {Empty({1, 1, 1, 0})},
                "too large");
}

}  // namespace
}  // namespace stepscope
