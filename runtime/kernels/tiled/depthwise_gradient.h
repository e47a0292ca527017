// The gradient of a depthwise convolution's filter, in float32.

#ifndef STEPSCOPE_RUNTIME_KERNELS_TILED_DEPTHWISE_GRADIENT_H_
#define STEPSCOPE_RUNTIME_KERNELS_TILED_DEPTHWISE_GRADIENT_H_

#include "runtime/kernels/nn/window.h"
#include "runtime/ops/kernel.h"

namespace stepscope {

// The images have their channels last, and one output for each input channel.
// No tensor is empty.
absl::Status DepthwiseFilterGradient(const Geometry& geometry,
                                     const float* image, const float* gradient,
                                     Tensor& result,
                                     const StepResources& resources);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_TILED_DEPTHWISE_GRADIENT_H_
