// The ways to join two elements into one, for reductions and scans.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_FOLDS_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_FOLDS_H_

#include <algorithm>
#include <cstdint>

#include "runtime/kernels/math/element.h"
#include "runtime/kernels/math/float_loops.h"

namespace stepscope {

struct SumFold {
  static constexpr auto kTypes = kWideNumbers;
  static constexpr auto kFloatLoops = &FloatRowLoops::sum;
  template <typename T>
  static constexpr T kIdentity = 0;
  template <typename T>
  static T Join(T x, T y) {
    return Plus(x, y);
  }
};

struct ProdFold {
  static constexpr auto kTypes = kWideNumbers;
  static constexpr auto kFloatLoops = &FloatRowLoops::prod;
  template <typename T>
  static constexpr T kIdentity = 1;
  template <typename T>
  static T Join(T x, T y) {
    return Times(x, y);
  }
};

struct MaxFold {
  static constexpr auto kTypes = kWideReals;
  static constexpr auto kFloatLoops = &FloatRowLoops::max;
  template <typename T>
  static constexpr T kIdentity = kLowest<T>;
  template <typename T>
  static T Join(T x, T y) {
    return Larger(x, y);
  }
};

struct MinFold {
  static constexpr auto kTypes = kWideReals;
  static constexpr auto kFloatLoops = &FloatRowLoops::min;
  template <typename T>
  static constexpr T kIdentity = kHighest<T>;
  template <typename T>
  static T Join(T x, T y) {
    return Smaller(x, y);
  }
};

template <typename Fold, typename T>
void FoldRows(const void* input, void* output, int64_t rows, int64_t length) {
  const auto* x = static_cast<const T*>(input);
  auto* y = static_cast<T*>(output);
  for (int64_t row = 0; row < rows; ++row, x += length) {
    T result = Fold::template kIdentity<T>;
    for (int64_t i = 0; i < length; ++i) result = Fold::Join(result, x[i]);
    y[row] = result;
  }
}

template <typename Fold, typename T>
void FoldColumns(const void* input, void* output, int64_t rows, int64_t width,
                 int64_t stride) {
  const auto* x = static_cast<const T*>(input);
  auto* y = static_cast<T*>(output);
  std::fill_n(y, width, Fold::template kIdentity<T>);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < width; ++i)
      y[i] = Fold::Join(y[i], x[row * stride + i]);
  }
}

template <typename Fold, typename T>
ReduceLoops ReduceLoopsOf() {
  if constexpr (std::is_same_v<T, float>) {
    return BestFloatRowLoops().*Fold::kFloatLoops;
  } else {
    return {FoldRows<Fold, T>, FoldColumns<Fold, T>};
  }
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_FOLDS_H_
