// One run of a float32 convolution over NHWC images. A matmul is a 1x1
// convolution over one long row of pixels.

#ifndef STEPSCOPE_RUNTIME_KERNELS_TILED_CONVOLUTION_JOB_H_
#define STEPSCOPE_RUNTIME_KERNELS_TILED_CONVOLUTION_JOB_H_

#include <optional>

#include "runtime/kernels/math/element_function.h"
#include "runtime/kernels/nn/window.h"
#include "runtime/kernels/tiled/tile_loops.h"
#include "runtime/ops/kernel.h"

namespace stepscope {

// A filter, [height, width, inputs, outputs], that may be flipped or
// transposed.
struct FilterView {
  const float* data = nullptr;
  int64_t tap_step = 0;
  int64_t input_step = 0;
  int64_t output_step = 1;
};

// An activation that is not a clamp, such as Tanh. It runs just after a tile is
// stored, while the tile is still in the cache.
struct LateActivation {
  std::optional<ElementFunction> function;

  bool exists() const { return function.has_value(); }
  void Apply(float* values, int64_t count) const {
    if (function.has_value()) function->Apply(values, values, count);
  }
};

// No tensor is empty.
struct ConvolutionJob {
  Geometry geometry;
  const float* input = nullptr;
  FilterView filter;
  float* output = nullptr;
  TileEpilogue epilogue;
  LateActivation activation;
};

inline absl::StatusOr<Tensor> NewFloats(int64_t count,
                                        const StepResources& resources) {
  return Tensor::Create(DType::kFloat32, {count}, resources.allocator);
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_TILED_CONVOLUTION_JOB_H_
