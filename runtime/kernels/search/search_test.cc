#include <cmath>

#include "runtime/kernels/array/array_testing.h"

namespace stepscope {
namespace {

Tensor Int32s(const std::vector<int32_t>& values) {
  return Tensor::Vector(values);
}

TEST(Where, ListsWhatIsNotZero) {
  ExpectOutputs("Where", {}, {Floats({2, 2}, {0, NAN, 3, -0.F})},
                {Pairs({0, 1, 1, 0})});
  ExpectOutputs("Where", {}, {Empty({kHuge, 0})}, {Pairs({})});
  ExpectInvalid("Where", {}, {Tensor::Scalar(true)}, "must not be a scalar");
}

TEST(Where, KeepsTheOrderAcrossThreads) {
  constexpr int64_t kSide = 601;
  std::vector<bool> mask(kSide * kSide);
  Ints coordinates;
  for (int64_t i = 0; i < kSide * kSide; i += 7) {
    mask[i] = true;
    coordinates.insert(coordinates.end(), {i / kSide, i % kSide});
  }
  ExpectOutputs("Where", {}, {Tensor::Of({kSide, kSide}, mask)},
                {Pairs(coordinates)});
}

TEST(Unique, NumbersValuesAsTheyFirstAppear) {
  ExpectOutputs("Unique", {{"out_idx", DType::kInt64}},
                {Texts({4}, {"b", "a", "b", ""})},
                {Texts({3}, {"b", "a", ""}), Longs({0, 1, 0, 2})});
  ExpectOutputs("Unique", {}, {Floats({4}, {NAN, 0, NAN, -0.F})},
                {Floats({3}, {NAN, 0, NAN}), Int32s({0, 1, 2, 1})});
  ExpectOutputs("Unique", {}, {Iota({5000})},
                {Iota({5000}), Iota<int32_t>({5000})});
  ExpectOutputs("Unique", {}, {Longs({})}, {Longs({}), Int32s({})});
  ExpectInvalid("Unique", {}, {Int(1)}, "1 dimension");
}

TEST(Bincount, CountsOrWeighs) {
  const Tensor values = Int32s({2, 0, 2, 9});
  ExpectOutputs("Bincount", {}, {values, Int(3), Longs({})},
                {Longs({1, 0, 2})});
  ExpectOutputs("Bincount", {}, {values, Int(3), Iota({4})},
                {Floats({3}, {1, 0, 2})});
  ExpectInvalid("Bincount", {}, {values, Int(3), Iota({3})}, "one for each");
  ExpectInvalid("Bincount", {}, {values, Int(-1), Longs({})}, "is -1");
  ExpectInvalid("Bincount", {}, {Int32s({-2}), Int(1), Longs({})}, "is -2");
}

TEST(Bounds, FindBothEndsOfARunInEachRow) {
  const std::vector inputs = {Floats({2, 3}, {1, 1, 2, 5, 6, 7}),
                              Floats({2, 2}, {1, 3, 0, 6})};
  const Attrs attrs = {{"out_type", DType::kInt64}};
  ExpectOutputs("LowerBound", attrs, inputs, {Pairs({0, 3, 0, 1})});
  ExpectOutputs("UpperBound", attrs, inputs, {Pairs({2, 3, 0, 2})});
  ExpectOutputs("UpperBound", attrs, {Empty({1, 0}), Iota({1, 2})},
                {Pairs({0, 0})});
  ExpectInvalid("LowerBound", {}, {Iota({1, 2}), Iota({2, 2})},
                "same number of rows");
}

}  // namespace
}  // namespace stepscope
