// The sets of types that the math kernels have loops for, and their limits.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_ELEMENT_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_ELEMENT_H_

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "runtime/core/dtype.h"
#include "runtime/ops/portable/element_arithmetic.h"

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
