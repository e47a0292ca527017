#include "runtime/devices/cuda/cudnn_descriptors.h"

#include <algorithm>

namespace stepscope {
namespace {

cudnnDataType_t TypeOf(DType dtype) {
  if (dtype == DType::kFloat64) return CUDNN_DATA_DOUBLE;
  if (dtype == DType::kFloat16) return CUDNN_DATA_HALF;
  return dtype == DType::kBFloat16 ? CUDNN_DATA_BFLOAT16 : CUDNN_DATA_FLOAT;
}

absl::Status DescribeImage(const ImageDescriptor& image,
                           TensorDescriptor& descriptor) {
  RETURN_IF_CUDNN_FAILS(cudnnCreateTensorDescriptor, descriptor.out());
  RETURN_IF_CUDNN_FAILS(cudnnSetTensorNdDescriptor, descriptor,
                        TypeOf(image.dtype), image.rank, image.sizes.data(),
                        image.strides.data());
  return absl::OkStatus();
}

}  // namespace

absl::Status FromCudnn(cudnnStatus_t status, std::string_view call) {
  if (status == CUDNN_STATUS_SUCCESS) return absl::OkStatus();
  absl::StatusCode code = absl::StatusCode::kInternal;
  if (status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED)
    code = absl::StatusCode::kResourceExhausted;
  if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED)
    code = absl::StatusCode::kUnimplemented;
  return {code, absl::StrCat(call, " failed: ", cudnnGetErrorString(status))};
}

absl::Status ConvolutionDescriptors::Describe(const ConvolutionCall& call) {
  RETURN_IF_ERROR(DescribeImage(call.x, x));
  RETURN_IF_ERROR(DescribeImage(call.y, y));
  // In this order whatever the format is.
  std::array<int, 5> sizes = {call.y.sizes[1], call.x.sizes[1] / call.groups};
  std::ranges::copy(call.window.size, sizes.begin() + 2);
  RETURN_IF_CUDNN_FAILS(cudnnCreateFilterDescriptor, filter.out());
  RETURN_IF_CUDNN_FAILS(
      cudnnSetFilterNdDescriptor, filter, TypeOf(call.x.dtype),
      call.channels_last ? CUDNN_TENSOR_NHWC : CUDNN_TENSOR_NCHW, call.x.rank,
      sizes.data());
  RETURN_IF_CUDNN_FAILS(cudnnCreateConvolutionDescriptor, window.out());
  const bool is_float64 = call.x.dtype == DType::kFloat64;
  RETURN_IF_CUDNN_FAILS(cudnnSetConvolutionNdDescriptor, window,
                        call.x.rank - 2, call.window.padding.data(),
                        call.window.stride.data(), call.window.dilation.data(),
                        CUDNN_CROSS_CORRELATION,
                        is_float64 ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT);
  RETURN_IF_CUDNN_FAILS(cudnnSetConvolutionGroupCount, window, call.groups);
  // The default would allow TF32.
  const bool is_exact =
      is_float64 || (call.x.dtype == DType::kFloat32 && !call.tf32);
  RETURN_IF_CUDNN_FAILS(cudnnSetConvolutionMathType, window,
                        is_exact ? CUDNN_FMA_MATH : CUDNN_TENSOR_OP_MATH);
  return absl::OkStatus();
}

absl::Status PoolingDescriptors::Describe(const PoolingCall& call) {
  RETURN_IF_ERROR(DescribeImage(call.x, x));
  RETURN_IF_ERROR(DescribeImage(call.y, y));
  RETURN_IF_CUDNN_FAILS(cudnnCreatePoolingDescriptor, window.out());
  // The choice about NaN counts only for a maximum; a sum passes it on.
  RETURN_IF_CUDNN_FAILS(cudnnSetPoolingNdDescriptor, window,
                        CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING,
                        CUDNN_NOT_PROPAGATE_NAN, call.x.rank - 2,
                        call.window.size.data(), call.window.padding.data(),
                        call.window.stride.data());
  return absl::OkStatus();
}

absl::Status BatchNormDescriptors::Describe(const BatchNormCall& call) {
  RETURN_IF_ERROR(DescribeImage(call.x, x));
  RETURN_IF_CUDNN_FAILS(cudnnCreateTensorDescriptor, vectors.out());
  RETURN_IF_CUDNN_FAILS(cudnnDeriveBNTensorDescriptor, vectors, x,
                        CUDNN_BATCHNORM_SPATIAL);
  return absl::OkStatus();
}

}  // namespace stepscope
