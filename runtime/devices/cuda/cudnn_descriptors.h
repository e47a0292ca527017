// cuDNN's descriptors of our calls. Making them needs no GPU.

#ifndef STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDNN_DESCRIPTORS_H_
#define STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDNN_DESCRIPTORS_H_

#include <cudnn.h>

#include "runtime/core/status_macros.h"
#include "runtime/devices/cuda/cuda_routine.h"

namespace stepscope {

absl::Status FromCudnn(cudnnStatus_t status, std::string_view call);

#define RETURN_IF_CUDNN_FAILS(function, ...) \
  RETURN_IF_ERROR(::stepscope::FromCudnn(function(__VA_ARGS__), #function))

using TensorDescriptor =
    Owned<cudnnTensorDescriptor_t, cudnnDestroyTensorDescriptor>;

struct ConvolutionDescriptors {
  absl::Status Describe(const ConvolutionCall& call);

  TensorDescriptor x;
  TensorDescriptor y;
  Owned<cudnnFilterDescriptor_t, cudnnDestroyFilterDescriptor> filter;
  Owned<cudnnConvolutionDescriptor_t, cudnnDestroyConvolutionDescriptor> window;
};

struct PoolingDescriptors {
  absl::Status Describe(const PoolingCall& call);

  TensorDescriptor x;
  TensorDescriptor y;
  Owned<cudnnPoolingDescriptor_t, cudnnDestroyPoolingDescriptor> window;
};

struct BatchNormDescriptors {
  absl::Status Describe(const BatchNormCall& call);

  TensorDescriptor x;
  TensorDescriptor vectors;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDNN_DESCRIPTORS_H_
