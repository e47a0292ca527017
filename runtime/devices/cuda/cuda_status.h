// Turns the statuses of CUDA's runtime into ours.

#ifndef STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDA_STATUS_H_
#define STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDA_STATUS_H_

#include <cuda_runtime_api.h>

#include "runtime/core/status_macros.h"

namespace stepscope {

// Remembers a sticky error for CudaFault.
absl::Status FromCuda(cudaError_t error, std::string_view call);

// The same for a call on a GPU that is not open yet. No error of such a call
// is remembered, because a new process would meet it again.
absl::Status FromUnopenedGpu(cudaError_t error, std::string_view call);

// The first sticky error of this process, or OK.
absl::Status CudaFault();

// Any thread may destroy things, and on one that has chosen no GPU a call
// could open GPU 0. If this fails, the GPU has, and the next step reports it.
inline void ChooseGpuForDestructor(int ordinal) {
  static_cast<void>(cudaSetDevice(ordinal));
}

// RETURN_IF_CUDA_FAILS(cudaSetDevice, GPU);
#define RETURN_IF_CUDA_FAILS(function, ...) \
  RETURN_IF_ERROR(::stepscope::FromCuda(function(__VA_ARGS__), #function))

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDA_STATUS_H_
