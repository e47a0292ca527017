// A convolution and its gradients for the element types that oneDNN lacks.
//
// Each function fills its last tensor, which must hold zeros. No tensor is
// empty.

#ifndef STEPSCOPE_RUNTIME_KERNELS_NN_CONVOLUTION_LOOPS_H_
#define STEPSCOPE_RUNTIME_KERNELS_NN_CONVOLUTION_LOOPS_H_

#include "runtime/kernels/nn/window.h"
#include "runtime/ops/kernel.h"

namespace stepscope {

struct ConvolutionLoops {
  // These two take float64 and int32.
  absl::Status Forward(const Tensor& input, const Tensor& filter,
                       Tensor& output) const;
  absl::Status InputGradient(const Tensor& gradient, const Tensor& filter,
                             Tensor& result) const;
  // This takes only float64.
  absl::Status FilterGradient(const Tensor& input, const Tensor& gradient,
                              Tensor& result) const;

  const Window& window;
  Geometry geometry;
  const StepResources& resources;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_NN_CONVOLUTION_LOOPS_H_
