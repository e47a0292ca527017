#include "runtime/kernels/array/array_testing.h"

namespace stepscope {
namespace {

TEST(Slice, KeepsABox) {
  ExpectOutputs("Slice", {}, {Iota({3, 3}), Longs({1, 1}), Longs({-1, 1})},
                {Floats({2, 1}, {4, 7})});
  ExpectOutputs("Slice", {}, {Iota({3}), Longs({3}), Longs({-1})},
                {Empty({0})});
  ExpectInvalid("Slice", {}, {Iota({3}), Longs({4}), Longs({-1})},
                "does not fit axis 0");
  ExpectInvalid("Slice", {}, {Iota({3}), Longs({2}), Longs({kHuge})},
                "does not fit axis 0");
}

std::vector<Tensor> Subscript(const Shape& shape, const Ints& begin,
                              const Ints& end, const Ints& strides) {
  return {Iota(shape), Longs(begin), Longs(end), Longs(strides)};
}

TEST(StridedSlice, FollowsPythonsRanges) {
  ExpectOutputs("StridedSlice", {}, Subscript({6}, {1}, {99}, {2}),
                {Floats({3}, {1, 3, 5})});
  ExpectOutputs("StridedSlice", {}, Subscript({6}, {-2}, {-99}, {-3}),
                {Floats({2}, {4, 1})});
  ExpectOutputs("StridedSlice", {}, Subscript({6}, {4}, {2}, {1}),
                {Empty({0})});
  ExpectOutputs("StridedSlice", {},
                Subscript({2, 2}, {kHuge}, {-kHuge - 1}, {-kHuge - 1}),
                {Floats({1, 2}, {2, 3})});
}

TEST(StridedSlice, AppliesEveryMask) {
  // x[-1, ..., None, ::-1]
  ExpectOutputs(
      "StridedSlice",
      {{"shrink_axis_mask", 1},
       {"ellipsis_mask", 2},
       {"new_axis_mask", 4},
       {"begin_mask", 8},
       {"end_mask", 8}},
      Subscript({2, 2, 2}, {-1, 0, 0, 0}, {0, 0, 0, 0}, {1, 1, 1, -1}),
      {Floats({2, 1, 2}, {5, 4, 7, 6})});
}

TEST(StridedSlice, RefusesBadSubscripts) {
  ExpectInvalid("StridedSlice", {}, Subscript({2}, {0}, {1}, {0}),
                "must not be 0");
  ExpectInvalid("StridedSlice", {{"shrink_axis_mask", 1}},
                Subscript({2}, {2}, {3}, {1}), "the index 2 is outside");
  ExpectInvalid("StridedSlice", {}, Subscript({2}, {0, 0}, {1, 1}, {1, 1}),
                "indexes 2 axes");
  ExpectInvalid("StridedSlice", {{"ellipsis_mask", 3}},
                Subscript({2}, {0, 0}, {1, 1}, {1, 1}), "one ellipsis");
  const Ints many(40, 1);
  ExpectInvalid("StridedSlice", {}, Subscript({2}, many, many, many),
                "at most 31");
}

}  // namespace
}  // namespace stepscope
