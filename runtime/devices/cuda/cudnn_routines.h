// Convolution, pooling and batch normalisation on cuDNN.

#ifndef STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDNN_ROUTINES_H_
#define STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDNN_ROUTINES_H_

#include <mutex>

#include "runtime/devices/cuda/cudnn_descriptors.h"

namespace stepscope {

// One thread at a time may use a handle, and it belongs to one device.
struct CudnnHandle {
  std::mutex mutex;
  Owned<cudnnHandle_t, cudnnDestroy> handle;
};

// The handle outlives the routine's last call.
RoutineOrError PrepareConvolution(CudnnHandle& cudnn,
                                  const ConvolutionCall& call,
                                  int64_t workspace_limit);
RoutineOrError PreparePooling(CudnnHandle& cudnn, const PoolingCall& call);
RoutineOrError PrepareBatchNorm(CudnnHandle& cudnn, const BatchNormCall& call);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDNN_ROUTINES_H_
