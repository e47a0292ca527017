// Arithmetic on one element that is defined for every value, on the CPU and on
// a GPU alike.

#ifndef STEPSCOPE_RUNTIME_OPS_PORTABLE_ELEMENT_ARITHMETIC_H_
#define STEPSCOPE_RUNTIME_OPS_PORTABLE_ELEMENT_ARITHMETIC_H_

#include <cmath>
#include <limits>
#include <type_traits>

#include "runtime/core/portable.h"

namespace stepscope {

// An integer as an unsigned type that is not promoted to int, so that overflow
// wraps around. Anything else as it is.
template <typename T>
STEPSCOPE_PORTABLE auto Wrapping(T x) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::make_unsigned_t<decltype(+x)>>(x);
  } else {
    return x;
  }
}

template <typename T>
STEPSCOPE_PORTABLE T Plus(T x, T y) {
  return static_cast<T>(Wrapping(x) + Wrapping(y));
}

template <typename T>
STEPSCOPE_PORTABLE T Minus(T x, T y) {
  return static_cast<T>(Wrapping(x) - Wrapping(y));
}

template <typename T>
STEPSCOPE_PORTABLE T Times(T x, T y) {
  return static_cast<T>(Wrapping(x) * Wrapping(y));
}

template <typename T>
STEPSCOPE_PORTABLE T Negated(T x) {
  return static_cast<T>(-Wrapping(x));
}

template <typename T>
STEPSCOPE_PORTABLE bool IsNotANumber(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::isnan(x);
  } else {
    return false;
  }
}

// These two equal std::rint and std::floor, which without SSE4 are a call for
// each element.
template <typename T>
STEPSCOPE_PORTABLE T Rounded(T x) {
  constexpr T kNoFraction = 1 / std::numeric_limits<T>::epsilon();
  const T size = std::abs(x);
  return size < kNoFraction
             ? std::copysign((size + kNoFraction) - kNoFraction, x)
             : x;
}
template <typename T>
STEPSCOPE_PORTABLE T Floored(T x) {
  const T nearest = Rounded(x);
  return nearest > x ? nearest - 1 : nearest;
}

// These two give NaN if either operand is NaN.
template <typename T>
STEPSCOPE_PORTABLE T Larger(T x, T y) {
  return x < y || IsNotANumber(y) ? y : x;
}
template <typename T>
STEPSCOPE_PORTABLE T Smaller(T x, T y) {
  return y < x || IsNotANumber(y) ? y : x;
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_PORTABLE_ELEMENT_ARITHMETIC_H_
