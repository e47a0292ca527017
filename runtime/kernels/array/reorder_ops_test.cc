#include "runtime/kernels/array/array_testing.h"

namespace stepscope {
namespace {

TEST(Transpose, PermutesAxes) {
  ExpectOutputs("Transpose", {}, {Iota({2, 3}), Longs({-1, 0})},
                {Floats({3, 2}, {0, 3, 1, 4, 2, 5})});
  ExpectOutputs("Transpose", {}, {Empty({kHuge, 0}), Longs({1, 0})},
                {Empty({0, kHuge})});
  ExpectInvalid("Transpose", {}, {Iota({2, 3}), Longs({1, 1})},
                "more than once");
  ExpectInvalid("Transpose", {}, {Iota({2, 3}), Longs({0})},
                "must have length 2");
}

TEST(Transpose, SharesItsInputIfNothingMoves) {
  const Tensor x = Iota({2, 1, 3});
  EXPECT_EQ(RunOp("Transpose", {}, {x, Longs({1, 0, 2})})->at(0).bytes(),
            x.bytes());
}

TEST(Reverse, FlipsAxes) {
  ExpectOutputs("ReverseV2", {}, {Iota({2, 3}), Longs({-1})},
                {Floats({2, 3}, {2, 1, 0, 5, 4, 3})});
  ExpectInvalid("ReverseV2", {}, {Iota({2, 3}), Longs({1, -1})},
                "more than once");
}

}  // namespace
}  // namespace stepscope
