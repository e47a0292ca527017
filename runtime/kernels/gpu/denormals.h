// Keeps denormals out of what cuBLASLt and cuDNN read and write. Those
// libraries compute with them, while the CPU and our own kernels take them for
// zero.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_DENORMALS_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_DENORMALS_H_

#include "runtime/devices/gpu/gpu_queue.h"

namespace stepscope {

// A tensor in main memory, with zeros for its denormals. The result shares the
// elements if there are none.
absl::StatusOr<Tensor> FlushedOnHost(const Tensor& tensor);

// These two leave alone the dtypes that have no
// denormals once they are float32. The first makes a copy.
absl::StatusOr<Tensor> FlushedOnGpu(GpuQueue& gpu, const Tensor& tensor);
absl::Status FlushInPlaceOnGpu(GpuQueue& gpu, const Tensor& tensor);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_DENORMALS_H_
