#include "runtime/runner/input_values.h"

#include <cmath>
#include <limits>
#include <random>

#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

template <typename Wide, typename Narrow>
absl::StatusOr<Tensor> Narrowed(const Tensor& given, Allocator& allocator) {
  ASSIGN_OR_RETURN(Tensor result,
                   Tensor::Create(kDTypeOf<Narrow>, given.shape(), allocator));
  for (int64_t i = 0; i < given.num_elements(); ++i) {
    const Wide value = given.data<Wide>()[i];
    if (std::isfinite(value) &&
        (value < std::numeric_limits<Narrow>::lowest() ||
         value > std::numeric_limits<Narrow>::max())) {
      return InvalidArgument("it holds ", given.Describe(),
                             ", and its element ", i, " is ", value,
                             ", which does not fit the ", kDTypeOf<Narrow>,
                             " that the model takes");
    }
    result.mutable_data<Narrow>()[i] = static_cast<Narrow>(value);
  }
  return result;
}

// The standard fixes the engine's sequence, but not those of its distributions.
template <typename T>
T RandomElement(std::mt19937& engine) {
  const auto fraction = [&] {
    return (static_cast<float>(engine() >> 9) + 0.5F) * 0x1p-23F;
  };
  if constexpr (kFloatTypes.Contains(kDTypeOf<T>)) {
    return static_cast<T>(fraction());
  } else if constexpr (kComplexTypes.Contains(kDTypeOf<T>)) {
    return T{fraction(), fraction()};
  } else if constexpr (kIntegerTypes.Contains(kDTypeOf<T>)) {
    return static_cast<T>(engine() & 1);
  } else {
    return false;
  }
}

}  // namespace

absl::StatusOr<Tensor> FitToInput(const Tensor& given, const TensorType& wanted,
                                  Allocator& allocator) {
  if (MergeShapes(given.shape(), wanted.shape).ok()) {
    if (wanted.dtype == given.dtype() || wanted.dtype == DType::kInvalid)
      return given;
    if (given.dtype() == DType::kFloat64 && wanted.dtype == DType::kFloat32)
      return Narrowed<double, float>(given, allocator);
    if (given.dtype() == DType::kInt64 && wanted.dtype == DType::kInt32)
      return Narrowed<int64_t, int32_t>(given, allocator);
  }
  return InvalidArgument(
      "it holds ", given.Describe(), ", but the model takes ", wanted.dtype,
      wanted.shape.has_rank() ? wanted.shape.ToString() : "");
}

bool CanBeRandom(DType dtype) { return kPlainTypes.Contains(dtype); }

absl::StatusOr<Tensor> RandomTensor(DType dtype, const Shape& shape,
                                    std::string_view seed,
                                    Allocator& allocator) {
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Create(dtype, shape, allocator));
  std::seed_seq sequence(seed.begin(), seed.end());
  std::mt19937 engine(sequence);
  RETURN_IF_ERROR(VisitDType(kPlainTypes, dtype, [&]<typename T>() {
    for (T& value : tensor.mutable_values<T>())
      value = RandomElement<T>(engine);
    return absl::OkStatus();
  }));
  return tensor;
}

}  // namespace stepscope
