// Gathering and scattering rows on the current GPU. The host never sees the
// indices, so as in TensorFlow one that is out of range is no error: it gathers
// zeros, and scatters nothing.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_INDEX_KERNELS_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_INDEX_KERNELS_H_

#include "runtime/kernels/gpu/gpu_call.h"

namespace stepscope {

// As GatherV2, with an axis and batch_dims that suit the shapes.
absl::StatusOr<Tensor> GatherOnGpu(GpuQueue& gpu, const Tensor& params,
                                   const Tensor& indices, int axis,
                                   int batch_dims);

// Each index picks a row on the first axis of the target, which is float32.
// `updates` has a row for each, or is a scalar if `may_repeat`.
absl::Status ScatterRowsOnGpu(GpuQueue& gpu, ScatterJob::Mode mode,
                              const Tensor& indices, const Tensor& updates,
                              const Tensor& target, bool may_repeat);

// A GpuKernelDefinition's refusal, for a kernel that scatters.
std::string_view RefuseHalves(const Attrs& attrs);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_INDEX_KERNELS_H_
