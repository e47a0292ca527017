// Turns the statuses of CUDA's runtime into ours.

#ifndef STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDA_STATUS_H_
#define STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDA_STATUS_H_

#include <cuda_runtime_api.h>

#include "runtime/core/status_macros.h"

namespace stepscope {

inline absl::Status FromCuda(cudaError_t error, std::string_view call) {
  if (error == cudaSuccess) return absl::OkStatus();
  // The runtime keeps the error too, and would give it to the next launch.
  static_cast<void>(cudaGetLastError());
  return {error == cudaErrorMemoryAllocation
              ? absl::StatusCode::kResourceExhausted
              : absl::StatusCode::kInternal,
          absl::StrCat(call, " failed: ", cudaGetErrorString(error))};
}

// RETURN_IF_CUDA_FAILS(cudaSetDevice, card);
#define RETURN_IF_CUDA_FAILS(function, ...) \
  RETURN_IF_ERROR(::stepscope::FromCuda(function(__VA_ARGS__), #function))

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDA_STATUS_H_
