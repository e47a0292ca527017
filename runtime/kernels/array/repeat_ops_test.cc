#include "runtime/kernels/array/array_testing.h"

namespace stepscope {
namespace {

TEST(Tile, RepeatsEachAxis) {
  ExpectOutputs("Tile", {}, {Iota({2, 1}), Longs({2, 2})},
                {Floats({4, 2}, {0, 0, 1, 1, 0, 0, 1, 1})});
  ExpectOutputs("Tile", {}, {Iota({1, 1}), Longs({kHuge, 0})},
                {Empty({kHuge, 0})});
  ExpectInvalid("Tile", {}, {Iota({2}), Longs({-1})}, "must not be negative");
  ExpectInvalid("Tile", {}, {Iota({2}), Longs({kHuge})}, "too large");
}

TEST(BroadcastTo, StretchesAndAddsAxes) {
  ExpectOutputs("BroadcastTo", {}, {Iota({2, 1}), Longs({2, 2, 2})},
                {Floats({2, 2, 2}, {0, 0, 1, 1, 0, 0, 1, 1})});
  ExpectInvalid("BroadcastTo", {}, {Iota({2}), Longs({1})},
                "cannot be broadcast");
  ExpectInvalid("BroadcastTo", {}, {Iota({1, 1}), Longs({1})},
                "cannot be broadcast");
}

TEST(Fill, RepeatsAValue) {
  ExpectOutputs("Fill", {}, {Longs({1, 2}), Texts({}, {"a"})},
                {Texts({1, 2}, {"a", "a"})});
  ExpectInvalid("Fill", {}, {Longs({-1}), Int(1)}, "must not be negative");
  ExpectInvalid("Fill", {}, {Longs({kHuge, 2}), Int(1)}, "2^63");
  EXPECT_TRUE(absl::IsResourceExhausted(
      RunOp("Fill", {}, {Longs({kHuge / 8}), Int(1)}).status()));
}

TEST(Fill, MakesZerosAndOnesLikeAnInput) {
  ExpectOutputs("ZerosLike", {}, {Texts({1}, {"a"})}, {Texts({1}, {""})});
  ExpectOutputs("ZerosLike", {}, {Iota({2})}, {Floats({2}, {0, 0})});
  ExpectOutputs("OnesLike", {}, {Iota<Float16>({2})},
                {Tensor::Vector<Float16>({1, 1})});
  ExpectInvalid("OnesLike", {}, {Texts({1}, {"a"})}, "string");
}

}  // namespace
}  // namespace stepscope
