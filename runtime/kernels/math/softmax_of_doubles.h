// The float64 twins of FloatRowLoops::softmax and log_softmax.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_SOFTMAX_OF_DOUBLES_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_SOFTMAX_OF_DOUBLES_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace stepscope {

// The rows are not empty.
template <bool kLog>
void SoftmaxOfDoubles(const void* input, void* output, int64_t rows,
                      int64_t length) {
  const auto* x = static_cast<const double*>(input);
  auto* y = static_cast<double*>(output);
  for (int64_t row = 0; row < rows; ++row, x += length, y += length) {
    const double peak = *std::max_element(x, x + length);
    double total = 0;
    for (int64_t i = 0; i < length; ++i) {
      const double shifted = x[i] - peak;
      const double term = std::exp(shifted);
      total += term;
      y[i] = kLog ? shifted : term;
    }
    const double log_total = std::log(total);
    for (int64_t i = 0; i < length; ++i)
      y[i] = kLog ? y[i] - log_total : y[i] / total;
  }
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_SOFTMAX_OF_DOUBLES_H_
