// Gathering and scattering rows on the current GPU. The host never sees the
// indices, so as in TensorFlow one that is out of range is no error: it gathers
// zeros, and scatters nothing.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_INDEX_KERNELS_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_INDEX_KERNELS_H_

#include "runtime/kernels/gpu/gpu_call.h"
#include "runtime/kernels/gpu/scatter_jobs.h"

namespace stepscope {

// As GatherV2, with an axis and batch_dims that suit the shapes.
absl::StatusOr<Tensor> GatherOnGpu(GpuQueue& gpu, const Tensor& params,
                                   const Tensor& indices, int axis,
                                   int batch_dims);

// Changes the target, which is float32, in place.
absl::Status ScatterOnGpu(GpuQueue& gpu, ScatterJob::Mode mode,
                          ScatterForm form, const Tensor& indices,
                          const Tensor& updates, const Tensor& target);

// A GpuKernelDefinition's refusal, for a kernel that scatters.
std::string_view RefuseHalves(const Attrs& attrs);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_INDEX_KERNELS_H_
