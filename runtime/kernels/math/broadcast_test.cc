#include <random>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/kernels/math/test_tensors.h"
#include "runtime/ops/op_testing.h"

namespace stepscope {
namespace {

// The element of `operand` that broadcasts to this position of `result`.
int64_t SourceIndex(const Shape& operand, const Shape& result,
                    int64_t position) {
  int64_t index = 0;
  int64_t stride = 1;
  for (int from_end = 1; from_end <= operand.rank(); ++from_end) {
    const int64_t size = operand[operand.rank() - from_end];
    index += position % size * stride;
    stride *= size;
    position /= result[result.rank() - from_end];
  }
  return index;
}

// `shape`, with some axes made 1 and perhaps the first ones dropped.
Shape RandomOperand(Shape shape, std::mt19937& random) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (random() % 3 == 0) shape[axis] = 1;
  }
  while (shape.rank() > 0 && random() % 5 == 0) shape.Erase(0);
  return shape;
}

Shape RandomResult(std::mt19937& random) {
  const Ints sizes = {1, 2, 3, 9, 17};
  Shape shape;
  while (shape.num_elements() < 300 && random() % 8 != 0)
    shape.Append(sizes[random() % sizes.size()]);
  return shape;
}

void ExpectBroadcastSub(const Shape& a, const Shape& b, DType dtype) {
  SCOPED_TRACE(absl::StrCat(a, " - ", b, " of ", dtype));
  const Shape shape = *BroadcastShapes(a, b);
  std::vector<int32_t> want(shape.num_elements());
  for (size_t i = 0; i < want.size(); ++i)
    want[i] = SourceIndex(a, shape, i) - SourceIndex(b, shape, i);
  ExpectOutputs("Sub", {},
                {As(dtype, Iota<int32_t>(a)), As(dtype, Iota<int32_t>(b))},
                {As(dtype, Tensor::Of(shape, want))}, 0);
}

TEST(BroadcastTest, AgreesWithIndexingOnRandomShapes) {
  const std::vector<DType> dtypes = {DType::kFloat32, DType::kInt8,
                                     DType::kInt16, DType::kInt64,
                                     DType::kComplex128};
  std::mt19937 random(1);
  for (int i = 0; i < 400; ++i) {
    const Shape shape = RandomResult(random);
    const Shape a = RandomOperand(shape, random);
    ExpectBroadcastSub(a, RandomOperand(shape, random),
                       dtypes[i % dtypes.size()]);
  }
}

TEST(BroadcastTest, LargeOperandsAreSplitOverThreads) {
  ExpectBroadcastSub({200003}, {200003}, DType::kFloat32);
  ExpectBroadcastSub({}, {200003}, DType::kFloat32);
  ExpectBroadcastSub({5, 13001, 3}, {5, 1, 3}, DType::kFloat32);
  ExpectBroadcastSub({5, 13001, 1}, {3}, DType::kFloat32);
  ExpectBroadcastSub({7, 11, 2503}, {11, 1}, DType::kFloat32);
}

TEST(BroadcastTest, EmptyAndMismatchedShapes) {
  ExpectBroadcastSub({0, 3}, {1, 3}, DType::kFloat32);
  ExpectBroadcastSub({}, {2, 0}, DType::kFloat16);
  ExpectInvalid("Mul", {}, {Iota({2}), Iota({3})}, "cannot be broadcast");
  ExpectInvalid("Mul", {}, {Tensor::Scalar(true), Tensor::Scalar(true)},
                "not supported");
}

TEST(BroadcastTest, SelectV2AgreesWithIndexingOnRandomShapes) {
  const std::vector<DType> dtypes = {DType::kFloat32, DType::kInt8,
                                     DType::kInt16, DType::kInt64,
                                     DType::kComplex128};
  std::mt19937 random(2);
  for (int trial = 0; trial < 200; ++trial) {
    const Shape full = RandomResult(random);
    const Shape c = RandomOperand(full, random);
    const Shape t = RandomOperand(full, random);
    const Shape e = RandomOperand(full, random);
    SCOPED_TRACE(absl::StrCat(c, t, e));
    std::vector<bool> condition(c.num_elements());
    for (auto&& value : condition) value = random() % 2 == 0;
    const Shape shape = *BroadcastShapes(*BroadcastShapes(c, t), e);
    std::vector<int32_t> want(shape.num_elements());
    for (size_t i = 0; i < want.size(); ++i)
      want[i] = condition[SourceIndex(c, shape, i)] ? SourceIndex(t, shape, i)
                                                    : -SourceIndex(e, shape, i);
    const DType dtype = dtypes[trial % dtypes.size()];
    ExpectOutputs("SelectV2", {},
                  {Tensor::Of(c, condition), As(dtype, Iota<int32_t>(t)),
                   As(dtype, RunOp("Neg", {}, {Iota<int32_t>(e)}).value()[0])},
                  {As(dtype, Tensor::Of(shape, want))}, 0);
  }
}

}  // namespace
}  // namespace stepscope
