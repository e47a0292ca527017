// Declares the ops of special functions, for which every dtype computes in
// float64.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_IN_DOUBLES_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_IN_DOUBLES_H_

#include "runtime/kernels/math/elementwise.h"

namespace stepscope {

// Rough, as most of these sum a series.
inline constexpr int kCyclesPerByte = 25;

template <auto kFunction>
struct InDoubles {
  static constexpr auto kTypes = kWideFloats;
  static constexpr int kWeight = 4 * kCyclesPerByte;
  template <typename T, typename... More>
  static T Apply(T x, More... more) {
    return static_cast<T>(kFunction(x, more...));
  }
};

template <auto kFunction>
constexpr OpDefinition OfOne(std::string_view name) {
  return UnaryOp<InDoubles<kFunction>>(name);
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_IN_DOUBLES_H_
