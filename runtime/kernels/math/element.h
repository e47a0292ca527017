// Arithmetic on one element that is defined for every value, and the sets of
// types that the math kernels have loops for.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_ELEMENT_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_ELEMENT_H_

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "runtime/core/dtype.h"

namespace stepscope {

// The 16-bit floats are missing because they compute in float32 (halves.h).
inline constexpr Types<float, double> kWideFloats;
inline constexpr auto kWideReals = kWideFloats + kIntegerTypes;
inline constexpr auto kWideFields = kWideFloats + kComplexTypes;
inline constexpr auto kWideNumbers = kWideReals + kComplexTypes;

template <typename T>
inline constexpr bool kIsComplex = kComplexTypes.Contains(kDTypeOf<T>);

// How a loop reads a T. Compilers vectorise bytes better than bools.
template <typename T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

// An integer as an unsigned type that is not promoted to int, so that overflow
// wraps around. Anything else as it is.
template <typename T>
auto Wrapping(T x) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::make_unsigned_t<decltype(+x)>>(x);
  } else {
    return x;
  }
}

template <typename T>
T Plus(T x, T y) {
  return static_cast<T>(Wrapping(x) + Wrapping(y));
}

template <typename T>
T Minus(T x, T y) {
  return static_cast<T>(Wrapping(x) - Wrapping(y));
}

template <typename T>
T Times(T x, T y) {
  return static_cast<T>(Wrapping(x) * Wrapping(y));
}

template <typename T>
T Negated(T x) {
  return static_cast<T>(-Wrapping(x));
}

template <typename T>
bool IsNotANumber(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::isnan(x);
  } else {
    return false;
  }
}

// As std::rint and std::floor, which without SSE4 are a call for each element.
template <typename T>
T Rounded(T x) {
  constexpr T kNoFraction = 1 / std::numeric_limits<T>::epsilon();
  const T size = std::abs(x);
  return size < kNoFraction
             ? std::copysign((size + kNoFraction) - kNoFraction, x)
             : x;
}
template <typename T>
T Floored(T x) {
  const T nearest = Rounded(x);
  return nearest > x ? nearest - 1 : nearest;
}

// NaN if either is.
template <typename T>
T Larger(T x, T y) {
  return x < y || IsNotANumber(y) ? y : x;
}

template <typename T>
T Smaller(T x, T y) {
  return y < x || IsNotANumber(y) ? y : x;
}

// The ends of a real type's order: infinities, where it has them.
template <typename T>
inline constexpr T kHighest =
    std::is_floating_point_v<T> ? std::numeric_limits<T>::infinity()
                                : std::numeric_limits<T>::max();
template <typename T>
inline constexpr T kLowest =
    std::is_floating_point_v<T> ? static_cast<T>(-kHighest<T>)
                                : std::numeric_limits<T>::min();

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_ELEMENT_H_
