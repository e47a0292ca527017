// The calls that cuDNN and cuBLASLt are known not to take. A plug-in refuses
// them without asking, since the libraries' versions differ in how and when
// they say no.

#ifndef STEPSCOPE_RUNTIME_DEVICES_LIBRARY_LIMITS_H_
#define STEPSCOPE_RUNTIME_DEVICES_LIBRARY_LIMITS_H_

#include <variant>

#include "absl/status/status.h"
#include "runtime/devices/accelerator.h"
#include "runtime/devices/work/library_plans.h"

namespace stepscope {

inline constexpr int kMaxBatchNormImages = 65535;

// Each of these fails with UNIMPLEMENTED.
inline absl::Status CheckOperandType(DType dtype, const GpuInfo& gpu) {
  if (dtype == DType::kBFloat16 && gpu.major < 8)
    return absl::UnimplementedError(
        "cuDNN and cuBLASLt need compute capability 8.0 for bfloat16");
  return absl::OkStatus();
}

inline absl::Status CheckLibraryLimits(const LibraryCall& call,
                                       const GpuInfo& gpu) {
  const auto* norm = std::get_if<BatchNormCall>(&call);
  if (norm != nullptr && norm->x.sizes[0] > kMaxBatchNormImages)
    return absl::UnimplementedError("cuDNN normalises at most 65,535 images");
  if (const auto* matmul = std::get_if<MatMulCall>(&call))
    return CheckOperandType(matmul->operand_type, gpu);
  if (const auto* convolution = std::get_if<ConvolutionCall>(&call))
    return CheckOperandType(convolution->x.dtype, gpu);
  return absl::OkStatus();
}

inline absl::Status CheckLibraryLimits(const LibraryPlan& plan,
                                       const GpuInfo& gpu) {
  if (const auto* matmul = std::get_if<MatMulCall>(&plan.what))
    return CheckOperandType(matmul->operand_type, gpu);
  if (const auto* convolution = std::get_if<ConvolutionPlan>(&plan.what)) {
    if (convolution->x.dtype == DType::kFloat64)
      return absl::UnimplementedError("a cuDNN plan sums in float32");
    return CheckOperandType(convolution->x.dtype, gpu);
  }
  // cuDNN builds a float32 attention, but running it breaks the process's GPU.
  const DType dtype = std::get<AttentionPlan>(plan.what).tensors[0].dtype;
  if ((dtype != DType::kFloat16 && dtype != DType::kBFloat16) || gpu.major < 8)
    return absl::UnimplementedError(
        "cuDNN's attention needs a 16-bit type and compute capability 8.0");
  return absl::OkStatus();
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_LIBRARY_LIMITS_H_
