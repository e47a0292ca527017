// What each primitive of scalar_program.h computes for one element. The CPU's
// plain loops and the GPU's jobs both call ApplyScalarOp. Only the CPU's
// float32 loops have vectorised versions of their own.
//
// Everything is inlined, so a caller that passes a constant ScalarOp is left
// with that one case.

#ifndef STEPSCOPE_RUNTIME_OPS_PORTABLE_SCALAR_ARITHMETIC_H_
#define STEPSCOPE_RUNTIME_OPS_PORTABLE_SCALAR_ARITHMETIC_H_

#include <cmath>
#include <complex>
#include <type_traits>

#include "runtime/ops/portable/element_arithmetic.h"
#include "runtime/ops/portable/scalar_program.h"

namespace stepscope {
namespace scalar_arithmetic {

using enum ScalarOp;

// The primitives that real floats and complex numbers compute alike.
template <typename T>
[[gnu::always_inline]] STEPSCOPE_PORTABLE inline T OfFields(ScalarOp op, T x,
                                                            T y) {
  switch (op) {
    case kSqrt:
      return std::sqrt(x);
    case kExp:
      return std::exp(x);
    case kLog:
      return std::log(x);
    case kSin:
      return std::sin(x);
    case kCos:
      return std::cos(x);
    case kTan:
      return std::tan(x);
    case kTanh:
      return std::tanh(x);
    case kAsin:
      return std::asin(x);
    case kAcos:
      return std::acos(x);
    case kAtan:
      return std::atan(x);
    case kSinh:
      return std::sinh(x);
    case kCosh:
      return std::cosh(x);
    case kAsinh:
      return std::asinh(x);
    case kAcosh:
      return std::acosh(x);
    case kAtanh:
      return std::atanh(x);
    case kDiv:
      return x / y;
    default:
      return x;
  }
}

// The exponent is never positive, so nothing overflows and small results keep
// their precision.
template <typename T>
STEPSCOPE_PORTABLE T Logistic(T x, bool is_positive) {
  const T decay = std::exp(is_positive ? -x : x);
  return (is_positive ? T{1} : decay) / (T{1} + decay);
}

template <typename T>
[[gnu::always_inline]] STEPSCOPE_PORTABLE inline T OfFloats(ScalarOp op, T x,
                                                            T y) {
  switch (op) {
    case kAbs:
      return std::abs(x);
    case kFloor:
      return Floored(x);
    case kCeil:
      return -Floored(-x);
    case kRound:
      return Rounded(x);
    case kTruncate:
      return std::trunc(x);
    case kExpm1:
      return std::expm1(x);
    case kLog1p:
      return std::log1p(x);
    case kSigmoid:
      return Logistic(x, x >= 0);
    case kErf:
      return std::erf(x);
    case kErfc:
      return std::erfc(x);
    case kAtan2:
      return std::atan2(x, y);
    case kFloorDiv:
      return Floored(x / y);
    case kMod:
      return std::fmod(x, y);
    case kPow:
      return std::pow(x, y);
    default:
      return OfFields(op, x, y);
  }
}

template <typename T>
STEPSCOPE_PORTABLE T IntegerPower(T x, T y) {
  T power = 1;
  for (; y > 0; y /= 2, x = Times(x, x)) {
    if (y % 2 == 1) power = Times(power, x);
  }
  return power;
}

template <typename T>
[[gnu::always_inline]] STEPSCOPE_PORTABLE inline T OfIntegers(ScalarOp op, T x,
                                                              T y) {
  // The lowest integer over -1 overflows, and traps on x86 even for a
  // remainder.
  const bool negates = std::is_signed_v<T> && y == static_cast<T>(-1);
  switch (op) {
    case kAbs:
      return x < T{0} ? Negated(x) : x;
    case kDiv:
      return negates ? Negated(x) : static_cast<T>(x / y);
    case kFloorDiv:
      if (negates) return Negated(x);
      return static_cast<T>(x / y - (x % y != 0 && (x > 0) != (y > 0)));
    case kMod:
      return negates ? T{0} : static_cast<T>(x % y);
    case kPow:
      return IntegerPower(x, y);
    default:
      return x;
  }
}

// The primitives that need an order.
template <typename T>
[[gnu::always_inline]] STEPSCOPE_PORTABLE inline T OfReals(ScalarOp op, T x,
                                                           T y) {
  switch (op) {
    case kSign:
      return IsNotANumber(x) ? x : static_cast<T>((x > T{0}) - (x < T{0}));
    case kMaximum:
      return Larger(x, y);
    case kMinimum:
      return Smaller(x, y);
    case kAtLeast:
      return x < y ? y : x;
    case kAtMost:
      return y < x ? y : x;
    case kLess:
      return x < y;
    case kLessEqual:
      return x <= y;
    default:
      if constexpr (std::is_integral_v<T>) {
        return OfIntegers(op, x, y);
      } else {
        return OfFloats(op, x, y);
      }
  }
}

template <typename T>
[[gnu::always_inline]] inline T OfComplex(ScalarOp op, T x, T y) {
  switch (op) {
    case kConjugate:
      return std::conj(x);
    case kSign:
      return x == T{0} ? T{0} : x / std::abs(x);
    case kExpm1: {
      // cos(b) - 1 is -2 sin^2(b / 2), which does not cancel near zero.
      const auto sine = std::sin(x.imag() / 2);
      return {std::expm1(x.real()) * std::cos(x.imag()) - 2 * sine * sine,
              std::exp(x).imag()};
    }
    case kLog1p: {
      const T plain = std::log(T{1} + x);
      if (std::norm(x) > 0.25) return plain;
      // The sum has rounded away the low digits of a small real part.
      return {std::log1p(2 * x.real() + std::norm(x)) / 2, plain.imag()};
    }
    case kSigmoid:
      return Logistic(x, x.real() >= 0);
    case kPow:
      // std::pow makes NaN of 0 to the power 0.
      return y == T{0} ? T{1} : std::pow(x, y);
    case kAtLeast:
    case kAtMost:
      return {OfReals(op, x.real(), y.real()), OfReals(op, x.imag(), y.imag())};
    default:
      return OfFields(op, x, y);
  }
}

}  // namespace scalar_arithmetic

// T is an integer, float, double or, on the CPU, a complex number. The
// primitive must have a meaning for T. It ignores the operands that it lacks.
template <typename T>
[[gnu::always_inline]] STEPSCOPE_PORTABLE inline T ApplyScalarOp(ScalarOp op,
                                                                 T x, T y,
                                                                 T z) {
  switch (op) {
    case ScalarOp::kNot:
      return static_cast<T>(x == T{0});
    case ScalarOp::kNeg:
      return Negated(x);
    case ScalarOp::kAdd:
      return Plus(x, y);
    case ScalarOp::kSub:
      return Minus(x, y);
    case ScalarOp::kMul:
      return Times(x, y);
    case ScalarOp::kEqual:
      return static_cast<T>(x == y);
    case ScalarOp::kNotEqual:
      return static_cast<T>(x != y);
    case ScalarOp::kAnd:
      return static_cast<T>(x != T{0} && y != T{0});
    case ScalarOp::kOr:
      return static_cast<T>(x != T{0} || y != T{0});
    case ScalarOp::kSelect:
      return x != T{0} ? y : z;
    default:
      if constexpr (std::is_arithmetic_v<T>) {
        return scalar_arithmetic::OfReals(op, x, y);
      } else {
        return scalar_arithmetic::OfComplex(op, x, y);
      }
  }
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_PORTABLE_SCALAR_ARITHMETIC_H_
