#include "runtime/kernels/gpu/denormals.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "runtime/kernels/gpu/gpu_math.h"

namespace stepscope {
namespace {

constexpr Types<float, BFloat16, double> kTypesWithDenormals;

template <typename T>
using Wide = std::conditional_t<sizeof(T) == 8, double, float>;

// This reads the bits, because a comparison may take a denormal for zero.
template <typename T>
bool IsDenormal(T value) {
  using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  const auto magnitude =
      std::bit_cast<Bits>(static_cast<Wide<T>>(value)) & (~Bits{0} >> 1);
  return magnitude != 0 &&
         magnitude < std::bit_cast<Bits>(std::numeric_limits<Wide<T>>::min());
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
          value = static_cast<T>(Flushed(static_cast<Wide<T>>(value)));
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
