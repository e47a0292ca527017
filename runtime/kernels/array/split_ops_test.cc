#include "runtime/kernels/array/array_testing.h"

namespace stepscope {
namespace {

TEST(Split, CutsEqualParts) {
  ExpectOutputs("Split", {{"num_split", 2}}, {Int(-1), Iota({2, 4})},
                {Floats({2, 2}, {0, 1, 4, 5}), Floats({2, 2}, {2, 3, 6, 7})});
  ExpectInvalid("Split", {{"num_split", 2}}, {Int(0), Iota({3})},
                "does not divide into 2");
}

TEST(Split, SharesContiguousParts) {
  const Tensor x = Iota({1, 4});
  EXPECT_EQ(
      RunOp("Split", {{"num_split", 2}}, {Int(1), x})->at(1).data<float>(),
      x.data<float>() + 2);
}

TEST(SplitV, CutsGivenSizes) {
  const Attrs three = {{"num_split", 3}};
  ExpectOutputs(
      "SplitV", three, {Iota({2, 3}), Longs({1, 0, -1}), Int(1)},
      {Floats({2, 1}, {0, 3}), Empty({2, 0}), Floats({2, 2}, {1, 2, 4, 5})});
  ExpectInvalid("SplitV", three, {Iota({3}), Longs({1, 1, 2}), Int(0)},
                "add up to 4");
  ExpectInvalid("SplitV", three, {Iota({3}), Longs({-1, -1, 2}), Int(0)},
                "one may be -1");
  ExpectInvalid("SplitV", three, {Iota({3}), Longs({kHuge, kHuge, 5}), Int(0)},
                "too large");
  ExpectInvalid("SplitV", three, {Iota({3}), Longs({3}), Int(0)},
                "must have length 3");
}

TEST(Unpack, DropsTheAxis) {
  ExpectOutputs("Unpack", {{"num", 2}, {"axis", -1}}, {Iota({2, 2})},
                {Floats({2}, {0, 2}), Floats({2}, {1, 3})});
  ExpectOutputs("Unpack", {{"num", 0}}, {Empty({0, 2})}, {});
  ExpectInvalid("Unpack", {{"num", 2}}, {Iota({3})}, "must have length 2");
}

}  // namespace
}  // namespace stepscope
