// Arithmetic on two operands, other than addition and division.

#include <cmath>
#include <complex>

#include "runtime/kernels/math/elementwise.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

struct Sub {
  static constexpr auto kTypes = kWideNumbers;
  static constexpr auto kFloatLoop = &FloatBinaryLoops::sub;
  template <typename T>
  static T Apply(T x, T y) {
    return Minus(x, y);
  }
};

struct Mul {
  static constexpr auto kTypes = kWideNumbers;
  static constexpr auto kFloatLoop = &FloatBinaryLoops::mul;
  template <typename T>
  static T Apply(T x, T y) {
    return Times(x, y);
  }
};

struct MulNoNan {
  static constexpr auto kTypes = kWideFields;
  static constexpr auto kFloatLoop = &FloatBinaryLoops::mul_no_nan;
  template <typename T>
  static T Apply(T x, T y) {
    return y == T{0} ? T{0} : x * y;
  }
};

struct Maximum {
  static constexpr auto kTypes = kWideReals;
  static constexpr auto kFloatLoop = &FloatBinaryLoops::maximum;
  template <typename T>
  static T Apply(T x, T y) {
    return Larger(x, y);
  }
};

struct Minimum {
  static constexpr auto kTypes = kWideReals;
  static constexpr auto kFloatLoop = &FloatBinaryLoops::minimum;
  template <typename T>
  static T Apply(T x, T y) {
    return Smaller(x, y);
  }
};

struct SquaredDifference {
  static constexpr auto kTypes = kWideFields + kIndexTypes;
  static constexpr auto kFloatLoop = &FloatBinaryLoops::squared_difference;
  template <typename T>
  static T Apply(T x, T y) {
    const T difference = Minus(x, y);
    if constexpr (kIsComplex<T>) {
      return std::norm(difference);
    } else {
      return Times(difference, difference);
    }
  }
};

struct Pow {
  static constexpr auto kTypes = kWideFields + kSignedTypes;
  static constexpr auto kFloatLoop = &FloatBinaryLoops::pow;
  static constexpr int kWeight = 12;

  template <typename T>
  static absl::Status CheckIntegers(const Tensor& y) {
    for (const T exponent : y.values<T>()) {
      if (exponent < 0) {
        return InvalidArgument(
            "an integer cannot be raised to the negative power ",
            int64_t{exponent}, "; cast it to a float first");
      }
    }
    return absl::OkStatus();
  }

  template <typename T>
  static T Apply(T x, T y) {
    if constexpr (std::is_integral_v<T>) {
      T power = 1;
      for (; y > 0; y /= 2, x = Times(x, x)) {
        if (y % 2 == 1) power = Times(power, x);
      }
      return power;
    } else {
      // The complex pow() makes NaN of 0 to the power 0.
      return y == T{0} ? T{1} : std::pow(x, y);
    }
  }
};

struct Atan2 {
  static constexpr auto kTypes = kWideFloats;
  static constexpr auto kFloatLoop = &FloatBinaryLoops::atan2;
  static constexpr int kWeight = 8;
  template <typename T>
  static T Apply(T y, T x) {
    return std::atan2(y, x);
  }
};

// x times the logarithm of y, or of 1 + y; but 0 wherever x is.
template <bool kPlusOne>
struct TimesLog {
  static constexpr auto kTypes = kWideFields;
  static constexpr int kWeight = 20;
  template <typename T>
  static T Apply(T x, T y) {
    if (x == T{0}) return x;
    if constexpr (kPlusOne && !kIsComplex<T>) {
      return x * std::log1p(y);
    } else {
      return x * std::log(kPlusOne ? y + T{1} : y);
    }
  }
};

const OpRegistration kOps = {
    BinaryOp<TimesLog<false>, 2>("Xlogy"),
    BinaryOp<TimesLog<true>, 2>("Xlog1py"),
    BinaryOp<Sub>("Sub").With(op_traits::kSubtraction),
    BinaryOp<Mul>("Mul").With(op_traits::kMultiplication),
    BinaryOp<MulNoNan>("MulNoNan"),
    BinaryOp<Maximum>("Maximum"),
    BinaryOp<Minimum>("Minimum"),
    BinaryOp<SquaredDifference, 2>("SquaredDifference"),
    BinaryOp<Pow>("Pow"),
    BinaryOp<Atan2>("Atan2", "(y: T, x: T) -> (z: T)"),
};

}  // namespace
}  // namespace stepscope
