#include "runtime/kernels/gpu/denormals.h"

#include <algorithm>
#include <bit>

#include "runtime/kernels/gpu/gpu_math.h"

namespace stepscope {
namespace {

constexpr Types<float, BFloat16> kTypesWithDenormals;

// This reads the bits, because a comparison may take a denormal for zero.
template <typename T>
bool IsDenormal(T value) {
  const uint32_t magnitude =
      std::bit_cast<uint32_t>(static_cast<float>(value)) & ~kFloatSign;
  return magnitude != 0 && magnitude < std::bit_cast<uint32_t>(FLT_MIN);
}

}  // namespace

absl::StatusOr<Tensor> FlushedOnHost(const Tensor& tensor) {
  if (!kTypesWithDenormals.Contains(tensor.dtype())) return tensor;
  return VisitDType(
      kTypesWithDenormals, tensor.dtype(),
      [&]<typename T>() -> absl::StatusOr<Tensor> {
        if (std::ranges::none_of(tensor.values<T>(), IsDenormal<T>))
          return tensor;
        ASSIGN_OR_RETURN(Tensor copy, tensor.Copy(tensor.allocator() != nullptr
                                                      ? *tensor.allocator()
                                                      : DefaultAllocator()));
        for (T& value : copy.mutable_values<T>())
          value = static_cast<T>(Flushed(static_cast<float>(value)));
        return copy;
      });
}

absl::StatusOr<Tensor> FlushedOnGpu(GpuQueue& gpu, const Tensor& tensor) {
  if (!kTypesWithDenormals.Contains(tensor.dtype())) return tensor;
  ASSIGN_OR_RETURN(const Tensor here, gpu.OnDevice(tensor));
  return Map(gpu, ScalarOp::kFlush, {here});
}

absl::Status FlushInPlaceOnGpu(GpuQueue& gpu, const Tensor& tensor) {
  if (!kTypesWithDenormals.Contains(tensor.dtype()) ||
      tensor.device() == nullptr)
    return absl::OkStatus();
  return MapInto(gpu, tensor, {{ScalarOp::kFlush}}, {tensor});
}

}  // namespace stepscope
