#include <cfloat>
#include <cmath>

#include "runtime/devices/gpu/codegen/kernel_testing.h"

namespace stepscope {
namespace {

using enum ScalarOp;
using enum DType;

constexpr DType kDTypes[] = {kFloat32, kFloat64, kFloat16, kBFloat16,
                             kInt32,   kInt64,   kUint8,   kBool};

// Each of these also appears with the other sign.
// clang-format off
constexpr double kReals[] = {
    0, 1, 2, 3, 0.5, 2.5, 0.3, 1e-5, 90, 255.5, 720, NAN, INFINITY,
    // These lie at the ends of the float types' ranges.
    0x1p-1030, DBL_MIN, DBL_MAX, 0x1p-130, FLT_MIN, FLT_MAX, 0x1p-24, 65520,
    // These are ties or limits for float16, bfloat16 and the integers.
    1 + 0x1p-11, 1 + 0x3p-11, 1 + 0x1p-8, 1 + 0x3p-8, 0x1p31, 0x1p63};
// clang-format on
constexpr double kIntegers[] = {0,   1,      2,          3,      7,
                                256, 0x1p31, 0x1p24 + 1, 0x1p62, 0x1p53 - 1};

std::vector<double> AwkwardNumbers(DType dtype) {
  const bool is_float = !kGpuIntegerTypes.Contains(dtype);
  std::vector<double> numbers;
  for (const double x : is_float ? absl::MakeConstSpan(kReals) : kIntegers)
    numbers.insert(numbers.end(), {x, -x});
  if (!is_float) numbers.push_back(-0x1p63);
  return numbers;
}

class ArithmeticTest : public KernelTest {
 protected:
  ValueId Awkward(DType dtype) {
    const std::vector<double> numbers = AwkwardNumbers(dtype);
    return b_.Input(TensorOf(dtype, {std::ssize(numbers)}, numbers));
  }

  // Each element of the row meets each element of the column.
  void ExpectPrimitives(DType dtype) {
    const ValueId x = Awkward(dtype);
    const ValueId column =
        b_.Reshape(b_.Slice(x, 0, 0, b_.shape(x)[0]), {b_.shape(x)[0], 1});
    std::vector<ValueId> results;
    for (auto op = kFlush; op <= kSelect; op = ScalarOp(int(op) + 1)) {
      ValueId y = column;
      if (dtype == kInt64 && !TakesAnyIntegers(op)) {
        if (op < kDiv) continue;
        y = op == kPow ? b_.Map(kAtLeast, {y, b_.Literal(0, dtype)})
                       : b_.Map(kAdd, {y, b_.Map(kNot, {y})});
      }
      const ValueId operands[] = {x, y, b_.Reverse(x, 0)};
      results.push_back(b_.Map(op, {operands, size_t(NumOperands(op))}));
    }
    Expect("map", results);
  }
};

TEST_F(ArithmeticTest, EachPrimitiveAgreesOnAwkwardNumbers) {
  for (const DType dtype : {kFloat32, kFloat64, kInt64})
    ExpectPrimitives(dtype);
}

TEST_F(ArithmeticTest, EachDTypeConvertsToEachOther) {
  std::vector<ValueId> results;
  for (const DType from : kDTypes) {
    const ValueId x = Awkward(from);
    for (const DType to : kDTypes) results.push_back(b_.Convert(x, to));
  }
  Expect("map", results);
}

TEST_F(ArithmeticTest, LiteralsKeepTheirBits) {
  std::vector<ValueId> results;
  for (const DType dtype : kDTypes) {
    std::vector<ValueId> parts = {b_.Input({1}, dtype)};
    const bool is_float = !kGpuIntegerTypes.Contains(dtype);
    for (const double x :
         is_float ? std::vector<double>{-0.0, -0.1, FLT_MAX, NAN, -INFINITY}
                  : std::vector<double>{0, 1, -3, -0x1p31, -0x1p63})
      parts.push_back(b_.Constant(TensorOf(dtype, {1}, {x})));
    if (dtype == kFloat64) parts.push_back(b_.Literal(0x1p-1030, dtype, {1}));
    results.push_back(b_.Concat(parts, 0));
  }
  Expect("map", results);
}

TEST_F(ArithmeticTest, ANeutralOperandStillFlushesADenormal) {
  const ValueId x = Awkward(kFloat32);
  Expect("map",
         {b_.Map(kMul, {x, b_.Number(1)}), b_.Map(kMul, {x, b_.Number(-1)}),
          b_.Map(kDiv, {x, b_.Number(1)}), b_.Map(kSub, {x, b_.Number(0)}),
          b_.Map(kAdd, {x, b_.Number(-0.0)})});
}

TEST_F(ArithmeticTest, RoundingToTf32NeverOverflows) {
  const ValueId x = Awkward(kFloat32);
  Expect("map", {b_.Add(gpu_op::RoundToTf32{}, {x}, kFloat32, b_.shape(x))});
}

TEST_F(ArithmeticTest, RandomNumbersAreThoseOfTheSimpleKernels) {
  using enum gpu_op::Random::Distribution;
  // The counter's low half overflows within the tensor.
  const ValueId state = b_.Input(Tensor::Vector<int64_t>({-77, -100, 5}));
  std::vector<ValueId> results;
  for (const auto distribution : {kUniform, kNormal, kTruncatedNormal})
    results.push_back(
        b_.Add(gpu_op::Random{distribution}, {state}, kFloat32, {1031}));
  Expect("map", results);
}

}  // namespace
}  // namespace stepscope
