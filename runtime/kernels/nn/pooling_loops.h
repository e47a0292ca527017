// Pooling and its gradients, where oneDNN lacks the element type or does not
// follow TensorFlow's rule.
//
// Each function fills its last tensors. No tensor is empty or holds 16-bit
// floats.

#ifndef STEPSCOPE_RUNTIME_KERNELS_NN_POOLING_LOOPS_H_
#define STEPSCOPE_RUNTIME_KERNELS_NN_POOLING_LOOPS_H_

#include "runtime/core/intra_op_pool.h"
#include "runtime/core/tensor.h"
#include "runtime/kernels/nn/window.h"

namespace stepscope {

class PoolingLoops {
 public:
  PoolingLoops(const Window& window, const Geometry& geometry,
               IntraOpPool& pool);

  // Ignores NaN, and gives at least the lowest finite value.
  absl::Status Max(const Tensor& input, Tensor& output) const;

  // The maxima, and their int64 positions in all of the input. The first of
  // equals wins, and so does a NaN that comes first in its window.
  absl::Status ArgMax(const Tensor& input, Tensor& output,
                      Tensor& positions) const;

  // Adds each gradient to the element at its position, which must be in the
  // same image.
  absl::Status Scatter(const Tensor& gradient, const Tensor& positions,
                       Tensor& result) const;

  // Gives a window's whole gradient to every element within 1e-5 of `output`.
  // It takes only float32.
  void SpreadToMaxima(const Tensor& input, const Tensor& output,
                      const Tensor& gradient, Tensor& result) const;

  // These two take only float64.
  absl::Status Average(const Tensor& input, Tensor& output) const;
  absl::Status AverageGradient(const Tensor& gradient, Tensor& result) const;

 private:
  // The input pixels under the window of an output pixel.
  int64_t Coverage(int64_t pixel) const;

  // The geometry of the same tensors, seen with their channels last.
  Geometry geometry_;
  IntraOpPool& pool_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_NN_POOLING_LOOPS_H_
