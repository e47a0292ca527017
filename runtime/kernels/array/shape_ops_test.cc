#include "runtime/kernels/array/array_testing.h"

namespace stepscope {
namespace {

TEST(Shape, DescribesItsInput) {
  const Tensor x = Iota({2, 3});
  ExpectOutputs("Shape", {}, {x}, {Tensor::Vector<int32_t>({2, 3})});
  ExpectOutputs("ShapeN", {{"out_type", DType::kInt64}}, {x, Iota({})},
                {Longs({2, 3}), Longs({})});
  ExpectOutputs("Size", {}, {x}, {Int(6)});
  ExpectOutputs("Rank", {}, {x}, {Int(2)});
  ExpectInvalid("Shape", {}, {Empty({0, kHuge})}, "set out_type to int64");
}

TEST(Reshape, WorksOutTheFreeDimension) {
  ExpectOutputs("Reshape", {}, {Iota({2, 3}), Longs({-1, 2})}, {Iota({3, 2})});
  ExpectOutputs("Reshape", {}, {Iota({1}), Longs({})}, {Iota({})});
  ExpectOutputs("Reshape", {}, {Empty({0, 6}), Longs({-1, 4})},
                {Empty({0, 4})});
  ExpectOutputs("Reshape", {}, {Empty({0, 6}), Longs({0, -1, 2})},
                {Empty({0, 3, 2})});
}

TEST(Reshape, RefusesShapesThatDoNotFit) {
  ExpectInvalid("Reshape", {}, {Iota({6}), Longs({4, -1})}, "do not fit");
  ExpectInvalid("Reshape", {}, {Iota({6}), Longs({0, -1})}, "do not fit");
  ExpectInvalid("Reshape", {}, {Iota({6}), Longs({-1, -1})}, "one may be -1");
  ExpectInvalid("Reshape", {}, {Empty({0}), Longs({0, kHuge, 2})}, "2^63");
  ExpectInvalid("Reshape", {}, {Iota({1}), Longs(Ints(255, 1))}, "at most 254");
}

TEST(Squeeze, DropsAxesOfSizeOne) {
  ExpectOutputs("Squeeze", {}, {Iota({1, 2, 1})}, {Iota({2})});
  ExpectOutputs("Squeeze", {{"squeeze_dims", Ints{-1, 2}}}, {Iota({1, 2, 1})},
                {Iota({1, 2})});
  ExpectInvalid("Squeeze", {{"squeeze_dims", Ints{1}}}, {Iota({1, 2})},
                "its size is not 1");
}

TEST(ExpandDims, AddsAnAxis) {
  ExpectOutputs("ExpandDims", {}, {Iota({2}), Int(-1)}, {Iota({2, 1})});
  ExpectOutputs("ExpandDims", {}, {Iota({2}), Longs({0})}, {Iota({1, 2})});
  ExpectInvalid("ExpandDims", {}, {Iota({2}), Int(2)}, "outside the range");
}

TEST(Reshape, SharesItsInput) {
  const Tensor x = Iota({2, 3});
  EXPECT_EQ(RunOp("Reshape", {}, {x, Longs({6})})->at(0).bytes(), x.bytes());
}

}  // namespace
}  // namespace stepscope
