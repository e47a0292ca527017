#include "runtime/kernels/array/array_testing.h"

namespace stepscope {
namespace {

TEST(Pad, AddsAConstantBorder) {
  ExpectOutputs("Pad", {}, {Floats({1, 2}, {1, 2}), Pairs({1, 0, 1, 1})},
                {Floats({2, 4}, {0, 0, 0, 0, 0, 1, 2, 0})});
  ExpectOutputs("Pad", {}, {Texts({1}, {"a"}), Pairs({0, 1})},
                {Texts({2}, {"a", ""})});
  ExpectOutputs("PadV2", {},
                {Empty({0, 1}), Pairs({1, 1, 0, 1}), Tensor::Scalar(7.F)},
                {Floats({2, 2}, {7, 7, 7, 7})});
}

TEST(Pad, RefusesBadPaddings) {
  ExpectInvalid("Pad", {}, {Iota({2}), Pairs({-1, 0})}, "must not be negative");
  ExpectInvalid("Pad", {}, {Iota({2}), Pairs({kHuge, kHuge})}, "too large");
  ExpectInvalid("Pad", {}, {Iota({2}), Longs({1, 1})}, "the shape [1,2]");
  ExpectInvalid("PadV2", {}, {Iota({2}), Pairs({1, 1}), Empty({0})},
                "must be a scalar");
}

TEST(MirrorPad, MirrorsWithOrWithoutTheEdge) {
  ExpectOutputs("MirrorPad", {{"mode", "REFLECT"}}, {Iota({3}), Pairs({2, 1})},
                {Floats({6}, {2, 1, 0, 1, 2, 1})});
  ExpectOutputs("MirrorPad", {{"mode", "SYMMETRIC"}},
                {Iota({2, 2}), Pairs({1, 0, 0, 2})},
                {Floats({3, 4}, {0, 1, 1, 0, 0, 1, 1, 0, 2, 3, 3, 2})});
  ExpectInvalid("MirrorPad", {{"mode", "REFLECT"}}, {Iota({3}), Pairs({3, 0})},
                "too short to mirror 3");
}

}  // namespace
}  // namespace stepscope
