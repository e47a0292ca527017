// The calls that cuDNN and cuBLASLt are known not to take. A plug-in refuses
// them without asking, since the libraries' versions differ in how and when
// they say no.

#ifndef STEPSCOPE_RUNTIME_DEVICES_LIBRARY_LIMITS_H_
#define STEPSCOPE_RUNTIME_DEVICES_LIBRARY_LIMITS_H_

#include <variant>

#include "absl/status/status.h"
#include "runtime/devices/accelerator.h"

namespace stepscope {

inline constexpr int kMaxBatchNormImages = 65535;

// Fails with UNIMPLEMENTED.
inline absl::Status CheckLibraryLimits(const LibraryCall& call,
                                       const GpuInfo& gpu) {
  const auto* norm = std::get_if<BatchNormCall>(&call);
  if (norm != nullptr && norm->x.sizes[0] > kMaxBatchNormImages)
    return absl::UnimplementedError("cuDNN normalises at most 65,535 images");
  const auto* matmul = std::get_if<MatMulCall>(&call);
  const auto* convolution = std::get_if<ConvolutionCall>(&call);
  const bool has_bfloat16 =
      (matmul != nullptr && matmul->operand_type == DType::kBFloat16) ||
      (convolution != nullptr && convolution->x.dtype == DType::kBFloat16);
  if (has_bfloat16 && gpu.major < 8)
    return absl::UnimplementedError(
        "cuDNN and cuBLASLt need compute capability 8.0 for bfloat16");
  return absl::OkStatus();
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_LIBRARY_LIMITS_H_
