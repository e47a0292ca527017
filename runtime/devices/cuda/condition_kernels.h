// Queues the kernels that give a conditional graph node its value, which they
// read from the GPU's memory. The current device is the stream's.

#ifndef STEPSCOPE_RUNTIME_DEVICES_CUDA_CONDITION_KERNELS_H_
#define STEPSCOPE_RUNTIME_DEVICES_CUDA_CONDITION_KERNELS_H_

#include <cuda_runtime_api.h>

namespace stepscope {

// The value is an int32, or `last` if that is negative or greater.
cudaError_t LaunchChooseBranch(cudaGraphConditionalHandle handle,
                               const void* index, unsigned last,
                               cudaStream_t stream);

// The value is a bool.
cudaError_t LaunchContinueLoop(cudaGraphConditionalHandle handle,
                               const void* goes_on, cudaStream_t stream);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_CUDA_CONDITION_KERNELS_H_
