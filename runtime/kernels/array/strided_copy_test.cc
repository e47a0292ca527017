#include "runtime/kernels/array/strided_copy.h"

#include <algorithm>
#include <random>

#include "runtime/kernels/array/array_testing.h"

namespace stepscope {
namespace {

// The offsets that a region visits, the slow way.
Ints Offsets(const Region& region) {
  Ints offsets = {region.first};
  for (const Region::Axis& axis : region.axes) {
    Ints finer;
    for (const int64_t offset : offsets) {
      for (int64_t i = 0; i < axis.size; ++i)
        finer.push_back(offset + i * axis.stride);
    }
    offsets = std::move(finer);
  }
  return offsets;
}

template <typename T>
Tensor Numbered(const Shape& shape, int first) {
  std::vector<T> values(shape.num_elements());
  for (T& value : values) {
    if constexpr (std::is_same_v<T, std::string>) {
      value = std::to_string(first++);
    } else {
      value = static_cast<T>(first++ % 32749);
    }
  }
  return Tensor::Of(shape, values);
}

// Copies into the middle of a larger tensor, whose other elements must stay.
template <typename T>
void CheckCopy(const Shape& source_shape, const Region& from, int margin) {
  static IntraOpPool* const pool = IntraOpPool::Create(3)->release();
  Shape target_shape;
  for (const Region::Axis& axis : from.axes) target_shape.Append(axis.size);
  const int last = target_shape.rank() - 1;
  target_shape[last] += 2 * int64_t{margin};
  Region to = Region::Whole(target_shape);
  to.Narrow(last, margin, from.axes[last].size);

  const Tensor source = Numbered<T>(source_shape, 0);
  Tensor got = Numbered<T>(target_shape, 100);
  Tensor want = Numbered<T>(target_shape, 100);
  const Ints reads = Offsets(from);
  const Ints writes = Offsets(to);
  for (size_t i = 0; i < reads.size(); ++i)
    want.mutable_data<T>()[writes[i]] = source.data<T>()[reads[i]];
  Cancellation cancellation;
  CopyRegion(source, from, got, to, {DefaultAllocator(), *pool, cancellation});
  EXPECT_TRUE(TensorsNear(got, want, 0)) << source.Describe();
}

template <typename T>
void CheckRandomCopies() {
  std::mt19937 random(sizeof(T));
  const auto below = [&](int64_t limit) {
    return static_cast<int64_t>(random() % limit);
  };
  for (int round = 0; round < 300; ++round) {
    Shape shape;
    const int64_t rank = 1 + below(5);
    while (shape.rank() < rank) shape.Append(1 + below(rank < 3 ? 70 : 7));
    Region from = Region::Whole(shape);
    for (int axis = 0; axis < rank; ++axis) {
      const int64_t dim = shape[axis];
      const int64_t change = below(8);
      if (change == 0) from.Narrow(axis, dim - 1, dim, -1);
      if (change == 1) from.Narrow(axis, 0, (dim + 1) / 2, 2);
      if (change == 2) from.Narrow(axis, 1, dim - 1);
      if (change == 3) from.axes[axis].stride = 0;
    }
    if (below(2) == 0) std::ranges::shuffle(from.axes, random);
    CheckCopy<T>(shape, from, static_cast<int>(below(2)));
  }
}

TEST(StridedCopy, AgreesWithAPlainLoopForEveryElementSize) {
  CheckRandomCopies<uint8_t>();
  CheckRandomCopies<int16_t>();
  CheckRandomCopies<float>();
  CheckRandomCopies<double>();
  CheckRandomCopies<Complex128>();
  CheckRandomCopies<std::string>();
}

TEST(StridedCopy, SharesLargeCopiesBetweenThreads) {
  const Shape shape = {3, 301, 203};
  const Region whole = Region::Whole(shape);
  CheckCopy<float>(shape, whole, 0);
  CheckCopy<float>(shape, whole, 1);
  CheckCopy<float>(shape, {0, {whole.axes[0], whole.axes[2], whole.axes[1]}},
                   1);
  CheckCopy<float>(shape, {0, {whole.axes[1], whole.axes[2], whole.axes[0]}},
                   0);
  CheckCopy<double>(shape, {0, {whole.axes[2], whole.axes[1], whole.axes[0]}},
                    0);
  CheckCopy<float>({3}, {0, {{3, 1}, {70001, 0}}}, 1);
}

}  // namespace
}  // namespace stepscope
