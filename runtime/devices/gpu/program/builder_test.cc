#include "runtime/devices/gpu/program/builder.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace stepscope {
namespace {

using Places = std::vector<int64_t>;

Places Viewed(const Places& source, const Shape& shape, const Dims& strides,
              int64_t offset) {
  Places places;
  for (int64_t i = 0; i < shape.num_elements(); ++i) {
    int64_t place = offset;
    int64_t rest = i;
    for (int axis = shape.rank() - 1; axis >= 0; rest /= shape[axis--])
      place += rest % shape[axis] * strides[axis];
    places.push_back(source.at(place));
  }
  return places;
}

// Where each element of a chain of views lies in the value under them.
Places PlacesOf(const GpuProgram& program, ValueId id) {
  const StridedValue view = StridesOf(program, id);
  if (view.base != id)
    return Viewed(PlacesOf(program, view.base), view.shape, view.strides,
                  view.offset);
  Places places(view.shape.num_elements());
  std::iota(places.begin(), places.end(), 0);
  return places;
}

TEST(ProgramBuilder, MergedViewsShowTheSameElements) {
  std::mt19937 random(1);
  const auto below = [&](int64_t end) {
    return static_cast<int64_t>(random() % end);
  };
  int merged = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    ProgramBuilder builder;
    const ValueId source = builder.Parameter(DType::kFloat32, {4, 6, 2});
    ValueId x = source;
    for (int step = 0; step < 4; ++step) {
      Shape shape = builder.shape(x);
      const int axis = static_cast<int>(below(shape.rank()));
      if (shape[axis] % 2 == 0 && below(2) == 0) {
        shape[axis] /= 2;
        shape.Insert(static_cast<int>(below(shape.rank())), 2);
      }
      Dims strides = RowMajorStrides(shape);
      int64_t offset = 0;
      if (const int64_t kind = below(5); kind == 0) {
        std::swap(shape[0], shape[axis]);
        std::swap(strides[0], strides[axis]);
      } else if (kind == 1) {
        offset = strides[axis] * (shape[axis] - 1);
        strides[axis] *= -1;
      } else if (kind == 2) {
        const int64_t begin = below(shape[axis]);
        offset = begin * strides[axis];
        shape[axis] = (shape[axis] - begin + 1) / 2;
        strides[axis] *= 2;
      } else if (kind == 3) {
        shape.Insert(axis, 3);
        strides.insert(strides.begin() + axis, 0);
      }
      const Places want =
          Viewed(PlacesOf(builder.program(), x), shape, strides, offset);
      x = builder.View(x, shape, strides, offset);
      ASSERT_EQ(PlacesOf(builder.program(), x), want)
          << builder.program().ToString();
    }
    merged += StridesOf(builder.program(), x).base == source;
  }
  EXPECT_GT(merged, 500);
}

TEST(ProgramBuilder, ReusesEqualValuesAndDropsUnusedOnes) {
  ProgramBuilder builder;
  const ValueId x = builder.Parameter(DType::kFloat32, {2, 3});
  const ValueId sum = builder.Map(ScalarOp::kAdd, {x, x});
  EXPECT_EQ(builder.Map(ScalarOp::kAdd, {x, x}), sum);
  EXPECT_EQ(builder.Transpose(builder.Transpose(x, {1, 0}), {1, 0}), x);
  EXPECT_NE(builder.Literal(0.0, DType::kFloat32),
            builder.Literal(-0.0, DType::kFloat32));
  EXPECT_EQ(std::move(builder).Finish({{sum}}).size(), 2);
}

TEST(ProgramBuilder, AReductionOfSeparateAxesMovesThemTogether) {
  ProgramBuilder builder;
  const ValueId x = builder.Parameter(DType::kFloat32, {2, 3, 5, 7});
  const GpuValue sum =
      builder.program()[builder.Reduce(ScalarOp::kAdd, x, {0, 2})];
  EXPECT_EQ(sum.shape, (Shape{1, 3, 1, 7}));
  EXPECT_EQ(*sum.As<gpu_op::Reduce>(),
            (gpu_op::Reduce{ScalarOp::kAdd, 3, 10, 7}));
  EXPECT_EQ(builder.shape(sum.operands[0]), (Shape{3, 2, 5, 7}));
}

}  // namespace
}  // namespace stepscope
