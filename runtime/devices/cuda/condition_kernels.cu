// These are a module of their own, so that no other kernel depends on the
// driver's support for them.

#include <cstdint>

#include "runtime/devices/cuda/condition_kernels.h"

namespace stepscope {
namespace {

__global__ void ChooseBranch(cudaGraphConditionalHandle handle,
                             const int32_t* index, unsigned last) {
  // A negative index becomes a large one.
  cudaGraphSetConditional(handle, min(static_cast<unsigned>(*index), last));
}

__global__ void ContinueLoop(cudaGraphConditionalHandle handle,
                             const uint8_t* goes_on) {
  cudaGraphSetConditional(handle, *goes_on != 0);
}

}  // namespace

cudaError_t LaunchChooseBranch(cudaGraphConditionalHandle handle,
                               const void* index, unsigned last,
                               cudaStream_t stream) {
  void* arguments[] = {&handle, &index, &last};
  return cudaLaunchKernel(ChooseBranch, 1, 1, arguments, 0, stream);
}

cudaError_t LaunchContinueLoop(cudaGraphConditionalHandle handle,
                               const void* goes_on, cudaStream_t stream) {
  void* arguments[] = {&handle, &goes_on};
  return cudaLaunchKernel(ContinueLoop, 1, 1, arguments, 0, stream);
}

}  // namespace stepscope
