// The ops that work along axes, and Range.

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/kernels/math/test_tensors.h"
#include "runtime/ops/op_testing.h"

namespace stepscope {
namespace {

Tensor Int64s(const Ints& values) { return Tensor::Vector(values); }
Tensor Axis(int32_t axis) { return Tensor::Scalar(axis); }

// Small whole numbers, so that the order of a sum does not matter.
Tensor RandomDigits(const Shape& shape, std::mt19937& random) {
  std::vector<double> values(shape.num_elements());
  for (double& value : values) value = static_cast<double>(random() % 199) - 99;
  return Tensor::Of(shape, values);
}

void ExpectReductions(const Shape& shape, const Ints& axes,
                      std::mt19937& random) {
  SCOPED_TRACE(absl::StrCat(shape, " over ", Shape(axes)));
  Shape kept = shape;
  for (const int64_t axis : axes) kept[axis] = 1;
  const Tensor x = RandomDigits(shape, random);
  const Dims strides = RowMajorStrides(kept);
  std::vector<double> sums(kept.num_elements(), 0);
  std::vector<double> peaks(sums.size(), -kInf);
  for (int64_t i = 0; i < x.num_elements(); ++i) {
    int64_t target = 0;
    for (int64_t axis = shape.rank() - 1, rest = i; axis >= 0;
         rest /= shape[axis--])
      target += rest % kept[axis] * strides[axis];
    sums[target] += x.data<double>()[i];
    peaks[target] = std::max(peaks[target], x.data<double>()[i]);
  }
  for (const DType dtype : {DType::kFloat32, DType::kInt32}) {
    const std::vector<Tensor> inputs = {As(dtype, x), Int64s(axes)};
    ExpectOutputs("Sum", {{"keep_dims", true}}, inputs,
                  {As(dtype, Tensor::Of(kept, sums))}, 0);
    ExpectOutputs("Max", {{"keep_dims", true}}, inputs,
                  {As(dtype, Tensor::Of(kept, peaks))}, 0);
  }
}

TEST(ReductionTest, AgreesWithIndexingOnRandomShapesAndAxes) {
  const Ints sizes = {1, 2, 3, 7, 37, 67};
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    Shape shape;
    Ints axes;
    while (shape.num_elements() < 200 && random() % 8 != 0) {
      if (random() % 2 == 0) axes.push_back(shape.rank());
      shape.Append(sizes[random() % sizes.size()]);
    }
    ExpectReductions(shape, axes, random);
  }
}

TEST(ReductionTest, LongAxesAreFoldedInChunks) {
  std::mt19937 random(2);
  ExpectReductions({3, 60001}, {1}, random);
  ExpectReductions({2, 70, 70, 19}, {1, 2}, random);
  ExpectReductions({131, 1301}, {0}, random);
}

TEST(ReductionTest, LongSumsStayAccurate) {
  const Tensor tenths =
      Tensor::Of<float>({1 << 20, 2}, std::vector(1 << 21, 0.1F));
  ExpectOutputs("Sum", {}, {tenths, Int32s({0, 1})},
                {Tensor::Scalar(0.1F * (1 << 21))}, 2e-6);
  ExpectOutputs("Sum", {}, {tenths, Axis(0)},
                {Floats({0.1F * (1 << 20), 0.1F * (1 << 20)})}, 2e-6);
  ExpectOutputs("Sum", {},
                {Tensor::Vector(std::vector<Float16>(4096, 1)), Axis(0)},
                {Tensor::Scalar<Float16>(4096)});
}

TEST(ReductionTest, EachOp) {
  const Tensor x = Tensor::Of<float>({2, 3}, {1, 2, 3, 4, kNan, 6});
  for (const DType dtype :
       {DType::kFloat32, DType::kFloat64, DType::kBFloat16}) {
    ExpectOutputs("Mean", {}, {As(dtype, x), Axis(-1)},
                  {As(dtype, Floats({2, kNan}))});
    ExpectOutputs("Prod", {}, {As(dtype, x), Axis(1)},
                  {As(dtype, Floats({6, kNan}))});
    ExpectOutputs("Min", {}, {As(dtype, x), Axis(0)},
                  {As(dtype, Floats({1, kNan, 3}))});
    ExpectOutputs("Max", {}, {As(dtype, x), Axis(1)},
                  {As(dtype, Floats({3, kNan}))});
    ExpectOutputs("Mean", {}, {As(dtype, x), Int32s({})}, {As(dtype, x)});
  }
  ExpectOutputs("Mean", {},
                {Tensor::Vector<int8_t>({-100, -100, -101}), Axis(0)},
                {Tensor::Scalar<int8_t>(-100)});
  ExpectOutputs("Mean", {},
                {Tensor::Vector<Complex64>({{1, 2}, {3, 6}}), Axis(0)},
                {Tensor::Scalar(Complex64(2, 4))});
  const Tensor flags =
      Tensor::Of<bool>({3, 2}, {true, true, true, false, false, false});
  ExpectOutputs("All", {}, {flags, Axis(1)},
                {Tensor::Vector<bool>({true, false, false})});
  ExpectOutputs("Any", {}, {flags, Axis(1)},
                {Tensor::Vector<bool>({true, true, false})});
}

TEST(ReductionTest, NothingReducesToTheIdentity) {
  const std::vector<Tensor> inputs = {Iota({0, 2}), Axis(0)};
  ExpectOutputs("Sum", {}, inputs, {Floats({0, 0})});
  ExpectOutputs("Prod", {}, inputs, {Floats({1, 1})});
  ExpectOutputs("Max", {}, inputs, {Floats({-kInf, -kInf})});
  ExpectOutputs("Mean", {}, inputs, {Floats({kNan, kNan})});
  ExpectOutputs("Mean", {}, {Iota({0, 2}), Axis(1)}, {Floats({})});
  ExpectOutputs("Mean", {}, {Int32s({}), Axis(0)}, {Tensor::Scalar(0)});
  ExpectOutputs("Min", {}, {Iota<uint8_t>({0}), Axis(0)},
                {Tensor::Scalar<uint8_t>(255)});
  ExpectOutputs("All", {}, {Tensor::Vector<bool>({}), Axis(0)},
                {Tensor::Scalar(true)});
}

TEST(ReductionTest, ChecksTheAxes) {
  ExpectInvalid("Sum", {}, {Iota({2, 2}), Axis(2)}, "outside the range");
  ExpectInvalid("Sum", {}, {Iota({}), Axis(0)}, "outside the range");
  ExpectInvalid("Sum", {}, {Iota({2, 2}), Int32s({1, -1})}, "listed twice");
  ExpectInvalid("Sum", {}, {Iota({2, 2}), Iota({})}, "not supported");
}

TEST(SoftmaxTest, AgreesWithTheDefinitionInDouble) {
  for (const Shape& shape :
       {Shape{1}, Shape{2, 3, 5}, Shape{41, 1001}, Shape{1, 100003}}) {
    const Tensor x = RandomFloats(shape, 1);
    const int64_t length = shape.back();
    std::vector<double> logs(x.values<float>().begin(),
                             x.values<float>().end());
    for (auto row = logs.begin(); row != logs.end(); row += length) {
      double total = 0;
      for (int64_t i = 0; i < length; ++i) total += std::exp(row[i]);
      for (int64_t i = 0; i < length; ++i) row[i] -= std::log(total);
    }
    for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
      const Tensor want = As(dtype, Tensor::Of(shape, logs));
      ExpectOutputs("LogSoftmax", {}, {As(dtype, x)}, {want}, 2e-7);
      // Through the logarithm, so that small probabilities count too.
      ExpectOutputs("Log", {}, RunOp("Softmax", {}, {As(dtype, x)}).value(),
                    {want}, 2e-7);
    }
  }
}

TEST(SoftmaxTest, ExtremeLogits) {
  const Tensor x = Tensor::Of<float>(
      {5, 2}, {1e4, 1e4, -kInf, -1e4, -kInf, -kInf, kInf, 1, 1, kNan});
  const Tensor want = Tensor::Of<float>(
      {5, 2}, {0.5, 0.5, 0, 1, kNan, kNan, kNan, kNan, kNan, kNan});
  for (const DType dtype : {DType::kFloat32, DType::kFloat64, DType::kFloat16})
    ExpectOutputs("Softmax", {}, {As(dtype, x)}, {As(dtype, want)});
  ExpectOutputs("LogSoftmax", {}, {Floats({0, -1000})}, {Floats({0, -1000})});
  ExpectOutputs("Softmax", {}, {Iota({2, 0})}, {Iota({2, 0})});
  ExpectInvalid("Softmax", {}, {Iota({})}, "at least 1 dimension");
}

TEST(ArgTest, FindsTheFirstExtremeThatIsNotNan) {
  const Tensor x = Tensor::Of<float>({2, 3}, {kNan, 5, 5, 1, 7, -kInf});
  ExpectOutputs("ArgMax", {}, {x, Axis(1)}, {Int64s({1, 1})});
  ExpectOutputs("ArgMax", {}, {As(DType::kFloat16, x), Axis(0)},
                {Int64s({1, 1, 0})});
  ExpectOutputs("ArgMin", {{"output_type", DType::kInt32}},
                {x, Tensor::Scalar<int16_t>(-1)}, {Int32s({1, 2})});
  ExpectOutputs("ArgMax", {},
                {Tensor::Vector<bool>({false, true, true}), Axis(0)},
                {Tensor::Scalar<int64_t>(1)});
  ExpectOutputs("ArgMax", {}, {Iota({5, 31, 601}), Axis(1)},
                {Tensor::Of({5, 601}, Ints(5 * 601, 30))});
  ExpectOutputs("ArgMax", {}, {Iota({0, 2}), Axis(1)}, {Int64s({})});
  ExpectInvalid("ArgMax", {}, {Iota({0, 2}), Axis(0)}, "is empty");
  ExpectInvalid("ArgMax", {}, {x, Int32s({0})}, "must be a scalar");
  ExpectInvalid("ArgMax", {}, {x, Axis(2)}, "outside the range");
  ExpectInvalid("ArgMax", {{"output_type", DType::kInt16}},
                {Iota({40000}), Axis(0)}, "too many");
}

TEST(CumsumTest, SumsInEachDirection) {
  const Tensor x = Int32s({1, 2, 3});
  ExpectOutputs("Cumsum", {}, {x, Axis(0)}, {Int32s({1, 3, 6})});
  ExpectOutputs("Cumsum", {{"exclusive", true}}, {x, Axis(0)},
                {Int32s({0, 1, 3})});
  ExpectOutputs("Cumsum", {{"reverse", true}}, {x, Axis(-1)},
                {Int32s({6, 5, 3})});
  ExpectOutputs("Cumsum", {{"exclusive", true}, {"reverse", true}},
                {Iota({3, 2}), Axis(0)},
                {Tensor::Of<float>({3, 2}, {6, 8, 4, 5, 0, 0})});
  const Shape shape = {5, 31, 601};
  std::vector<float> counts(shape.num_elements());
  for (size_t i = 0; i < counts.size(); ++i)
    counts[i] = static_cast<float>(static_cast<int>(i / 601 % 31) + 1);
  ExpectOutputs("Cumsum", {},
                {Tensor::Of(shape, std::vector(counts.size(), 1.F)), Axis(1)},
                {Tensor::Of(shape, counts)});
  ExpectOutputs("Cumsum", {}, {Iota({2, 0}), Axis(1)}, {Iota({2, 0})});
  ExpectInvalid("Cumsum", {}, {x, Axis(1)}, "outside the range");
}

template <typename T>
std::vector<Tensor> Bounds(T start, T limit, T delta) {
  return {Tensor::Scalar(start), Tensor::Scalar(limit), Tensor::Scalar(delta)};
}

TEST(RangeTest, CountsUpAndDown) {
  using Limits = std::numeric_limits<int64_t>;
  ExpectOutputs("Range", {}, Bounds(1, 8, 3), {Int32s({1, 4, 7})});
  ExpectOutputs("Range", {}, Bounds(3, -3, -3), {Int32s({3, 0})});
  ExpectOutputs("Range", {}, Bounds(3, 3, 1), {Int32s({})});
  ExpectOutputs("Range", {}, Bounds(0, 100003, 1), {Iota<int32_t>({100003})});
  ExpectOutputs("Range", {}, Bounds(0.F, 0.3F, 0.1F), {Floats({0, 0.1, 0.2})});
  ExpectOutputs("Range", {}, Bounds<Float16>(0, 3, 1), {Iota<Float16>({3})});
  ExpectOutputs("Range", {},
                Bounds(Limits::max(), Limits::min(), Limits::min()),
                {Int64s({Limits::max(), -1})});
  ExpectInvalid("Range", {}, Bounds(0, 1, 0), "must not be 0");
  ExpectInvalid("Range", {}, Bounds(3, 1, 1), "never lead");
  ExpectInvalid("Range", {}, Bounds(0.F, kNan, 1.F), "never lead");
  ExpectInvalid("Range", {}, Bounds(0.F, kInf, 1.F), "2^63");
  ExpectInvalid("Range", {}, Bounds<int64_t>(Limits::min(), Limits::max(), 1),
                "2^63");
  ExpectInvalid("Range", {}, {Int32s({}), Axis(1), Axis(1)}, "must be scalars");
  EXPECT_TRUE(absl::IsResourceExhausted(
      RunOp("Range", {}, Bounds<int64_t>(0, Limits::max(), 1)).status()));
}

}  // namespace
}  // namespace stepscope
