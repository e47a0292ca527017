#include "runtime/kernels/math/float_loops.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "runtime/core/dtype.h"
#include "runtime/kernels/math/element_function.h"
#include "runtime/kernels/math/simd_targets.h"

// After the choice of targets.
#include "hwy/targets.h"

namespace stepscope {
namespace {

constexpr float kInf = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// The error in units of the spacing of floats around `want`.
double Ulps(float got, double want) {
  if (std::isnan(got) || std::isnan(want))
    return std::isnan(got) && std::isnan(want) ? 0 : kInf;
  // Infinity counts as the float after the largest.
  const auto bounded = [](double x) {
    return std::clamp(x, -0x1p128, 0x1p128);
  };
  const int exponent = std::clamp(std::ilogb(want), -126, 127);
  return std::abs(bounded(got) - bounded(want)) / std::ldexp(1, exponent - 23);
}

std::vector<float> SpecialValues() {
  std::vector<float> values = {kNan};
  for (const float x :
       {0.F,       FLT_TRUE_MIN, FLT_MIN, 0.5F,  1.F,     1.5F,
        2.F,       2.5F,         3.F,     6.F,   10.2F,   88.72283F,
        88.72284F, 89.F,         103.97F, 104.F, 39000.F, 8388609.F,
        0x1p31F,   FLT_MAX,      kInf}) {
    values.push_back(x);
    values.push_back(-x);
  }
  return values;
}

// Special values, every exponent, the usual ranges, and the zeros of sin and
// cos.
std::vector<float> Arguments(uint32_t seed) {
  std::vector<float> values = SpecialValues();
  std::mt19937 random(seed);
  for (int i = 0; i < 20000; ++i) {
    values.push_back(std::bit_cast<float>(static_cast<uint32_t>(random())));
    for (const float range : {1.5F, 11.F, 110.F})
      values.push_back(
          std::uniform_real_distribution<float>(-range, range)(random));
  }
  for (int i = 1; i < 26000; ++i)
    values.push_back(static_cast<float>(i * std::numbers::pi / 2));
  return values;
}

// Runs on each instruction set that both the build and the processor have.
class FloatLoopsTest : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

INSTANTIATE_TEST_SUITE_P(EachTarget, FloatLoopsTest,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& info) {
                           return std::string(hwy::TargetName(info.param));
                         });

// The loops that the op's expression compiles to.
ElementFunction FunctionOf(std::string_view op) {
  return ElementFunction::Create(BindExpression(op, {}).value(),
                                 DType::kFloat32)
      .value();
}

constexpr double kSeluScale = 1.0507009873554805;
constexpr double kSeluAlpha = 1.6732632423543772;

struct UnaryCase {
  const char* name;
  double (*exact)(double);
  double max_ulps;
};

TEST_P(FloatLoopsTest, FunctionsAgreeWithLibmInDouble) {
  const std::vector<UnaryCase> cases = {
      {"Neg", [](double x) { return -x; }, 0},
      {"Abs", std::fabs, 0},
      {"Sign",
       [](double x) {
         return x == 0 ? 0 : std::isnan(x) ? x : std::copysign(1.0, x);
       },
       0},
      {"Square", [](double x) { return x * x; }, 0.5},
      {"Sqrt", std::sqrt, 0.5},
      {"Rsqrt", [](double x) { return 1 / std::sqrt(x); }, 1.5},
      {"Reciprocal", [](double x) { return 1 / x; }, 0.5},
      {"Floor", std::floor, 0},
      {"Ceil", std::ceil, 0},
      {"Round", std::rint, 0},
      {"Exp", std::exp, 1.5},
      {"Expm1", std::expm1, 5},
      {"Log", std::log, 4},
      {"Log1p", std::log1p, 3},
      {"Sin", std::sin, 3.5},
      {"Cos", std::cos, 3.5},
      {"Tan", std::tan, 1},
      {"Tanh", std::tanh, 4.5},
      {"Sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }, 3},
      {"Erf", std::erf, 3},
      {"Erfc", std::erfc, 5},
      {"Relu", [](double x) { return std::max(x, 0.0); }, 0},
      {"Relu6", [](double x) { return std::min(std::max(x, 0.0), 6.0); }, 0},
      {"Elu", [](double x) { return x < 0 ? std::expm1(x) : x; }, 4},
      {"Selu",
       [](double x) {
         return kSeluScale * (x < 0 ? kSeluAlpha * std::expm1(x) : x);
       },
       5},
      {"Softplus",
       [](double x) { return x > 40 ? x : std::log1p(std::exp(x)); }, 4},
      {"Softsign", [](double x) { return x / (std::fabs(x) + 1); }, 1.5},
  };
  const std::vector<float> x = Arguments(1);
  std::vector<float> y(x.size());
  for (const UnaryCase& c : cases) {
    FunctionOf(c.name).Apply(x.data(), y.data(), std::ssize(x));
    double worst = 0;
    float worst_x = 0;
    for (size_t i = 0; i < x.size(); ++i) {
      const double want = c.exact(x[i]);
      if (x[i] == 0) {
        EXPECT_EQ(std::signbit(y[i]), std::signbit(want))
            << c.name << " of " << x[i];
      }
      if (const double error = Ulps(y[i], want); error > worst) {
        worst = error;
        worst_x = x[i];
      }
    }
    EXPECT_LE(worst, c.max_ulps) << c.name << " of " << worst_x;
  }
}

struct BinaryCase {
  const char* name;
  double (*exact)(double, double);
  double max_ulps;
};

TEST_P(FloatLoopsTest, BinaryFunctionsAgreeWithLibmInDouble) {
  const std::vector<BinaryCase> cases = {
      {"Add", [](double x, double y) { return x + y; }, 0.5},
      {"Sub", [](double x, double y) { return x - y; }, 0.5},
      {"Mul", [](double x, double y) { return x * y; }, 0.5},
      {"Div", [](double x, double y) { return x / y; }, 0.5},
      {"MulNoNan", [](double x, double y) { return y == 0 ? 0 : x * y; }, 0.5},
      {"DivNoNan", [](double x, double y) { return y == 0 ? 0 : x / y; }, 0.5},
      {"FloorDiv",
       [](double x, double y) -> double {
         return std::floor(static_cast<float>(x) / static_cast<float>(y));
       },
       0},
      {"TruncateDiv",
       [](double x, double y) -> double {
         return std::trunc(static_cast<float>(x) / static_cast<float>(y));
       },
       0},
      {"Maximum",
       [](double x, double y) { return std::isnan(y) ? y : std::max(x, y); },
       0},
      {"Minimum",
       [](double x, double y) { return std::isnan(y) ? y : std::min(x, y); },
       0},
      {"Pow", std::pow, 1.5},
      {"Atan2", std::atan2, 4},
  };
  const std::vector<float> special = SpecialValues();
  const std::vector<float> x = Arguments(2);
  const std::vector<float> y = Arguments(3);
  std::vector<float> z(x.size());
  for (const BinaryCase& c : cases) {
    const ElementFunction function = FunctionOf(c.name);
    const auto is_close = [&](float a, float b, float got) {
      return Ulps(got, c.exact(a, b)) <= c.max_ulps
                 ? testing::AssertionSuccess()
                 : testing::AssertionFailure() << c.name << " of " << a
                                               << " and " << b << " is " << got;
    };
    function.Apply(OperandForm::kVectorVector, x.data(), y.data(), z.data(),
                   std::ssize(x));
    for (size_t i = 0; i < x.size(); ++i)
      ASSERT_TRUE(is_close(x[i], y[i], z[i]));
    // Every pair of special values, since `x` starts with them.
    constexpr int kCount = 203;
    for (const float scalar : special) {
      function.Apply(OperandForm::kVectorScalar, x.data(), &scalar, z.data(),
                     kCount);
      for (int i = 0; i < kCount; ++i)
        ASSERT_TRUE(is_close(x[i], scalar, z[i]));
      function.Apply(OperandForm::kScalarVector, &scalar, x.data(), z.data(),
                     kCount);
      for (int i = 0; i < kCount; ++i)
        ASSERT_TRUE(is_close(scalar, x[i], z[i]));
    }
  }
}

template <typename Half>
void ExpectCompilersConversions(UnaryLoop widen, UnaryLoop narrow) {
  std::vector<uint16_t> bits(1 << 16);
  for (size_t i = 0; i < bits.size(); ++i) bits[i] = static_cast<uint16_t>(i);
  std::vector<float> x(bits.size());
  widen(bits.data(), x.data(), std::ssize(bits));
  const auto value_of = [](uint16_t half) {
    return static_cast<float>(std::bit_cast<Half>(half));
  };
  for (size_t i = 0; i < bits.size(); ++i) {
    ASSERT_EQ(Ulps(x[i], value_of(bits[i])), 0) << "bits " << i;
    // Every tie.
    if (i > 0) x.push_back(x[i - 1] / 2 + x[i] / 2);
  }
  for (const float value : Arguments(4)) x.push_back(value);
  bits.resize(x.size());
  narrow(x.data(), bits.data(), std::ssize(x));
  for (size_t i = 0; i < x.size(); ++i)
    ASSERT_EQ(
        Ulps(value_of(bits[i]), static_cast<float>(static_cast<Half>(x[i]))), 0)
        << x[i];
}

TEST_P(FloatLoopsTest, HalvesRoundToNearestEven) {
  const FloatUnaryLoops& loops = BestFloatUnaryLoops();
  ExpectCompilersConversions<Float16>(loops.from_float16, loops.to_float16);
  ExpectCompilersConversions<BFloat16>(loops.from_bfloat16, loops.to_bfloat16);
}

TEST_P(FloatLoopsTest, EveryLengthIsCoveredAndNothingBeyondIt) {
  const FloatRowLoops& rows = BestFloatRowLoops();
  for (int length = 1; length <= 150; ++length) {
    SCOPED_TRACE(length);
    const std::vector<float> twos(3 * length, 2);
    const auto expect_filled = [&](float want, const auto& run) {
      std::vector<float> y(length + 1, -7);
      run(y.data());
      for (int i = 0; i < length; ++i) ASSERT_FLOAT_EQ(y[i], want);
      ASSERT_EQ(y[length], -7);
    };
    const float* x = twos.data();
    expect_filled(4,
                  [&](float* y) { FunctionOf("Square").Apply(x, y, length); });
    expect_filled(4, [&](float* y) {
      BestFloatBinaryLoops().add.vector_vector(x, x, y, length);
    });
    expect_filled(
        8, [&](float* y) { rows.prod.columns(x, y, 3, length, length); });
    expect_filled(1.F / length,
                  [&](float* y) { rows.softmax(x, y, 1, length); });
    expect_filled(-std::log(length),
                  [&](float* y) { rows.log_softmax(x, y, 1, length); });
    float result = 0;
    rows.sum.rows(x, &result, 1, length);
    EXPECT_EQ(result, 2 * length);
  }
}

TEST_P(FloatLoopsTest, ExtremesFindAValueOrNanInAnyPlace) {
  const FloatRowLoops& loops = BestFloatRowLoops();
  constexpr int kLength = 150;
  for (int place = 0; place < kLength; ++place) {
    for (const float value : {-3.F, 5.F, kNan}) {
      std::vector<float> x(kLength, -1);
      x[place] = value;
      float got = 0;
      loops.max.rows(x.data(), &got, 1, kLength);
      ASSERT_EQ(Ulps(got, std::max(value, -1.F)), 0) << place;
      loops.min.rows(x.data(), &got, 1, kLength);
      ASSERT_EQ(Ulps(got, std::min(value, -1.F)), 0) << place;
    }
  }
}

}  // namespace
}  // namespace stepscope
