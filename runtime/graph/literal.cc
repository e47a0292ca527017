#include "runtime/graph/literal.h"

#include <algorithm>

#include "runtime/core/status_macros.h"

namespace stepscope {

absl::StatusOr<Tensor> Literal::ToTensor(Allocator& allocator) const {
  if (leading_.has_value() &&
      leading_.num_elements() == shape_.num_elements()) {
    RETURN_IF_ERROR(leading_.CountText());
    return leading_.Reshaped(shape_);
  }
  if (HoldsObject(dtype_))
    return Unimplemented("constants of type ", dtype_, " are not supported");
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Create(dtype_, shape_, allocator));
  if (dtype_ == DType::kString && leading_.num_elements() > 0 &&
      !tensor.ReserveText(
          static_cast<double>(
              TextBytes(leading_.values<std::string>().last(1))) *
          static_cast<double>(tensor.num_elements() - leading_.num_elements())))
    return tensor.CountText();
  RETURN_IF_ERROR(VisitDType(kAllTypes, dtype_, [&]<typename T>() {
    const absl::Span<const T> given = leading_.values<T>();
    const absl::Span<T> all = tensor.mutable_values<T>();
    std::fill(std::copy(given.begin(), given.end(), all.begin()), all.end(),
              given.empty() ? T() : given.back());
    return absl::OkStatus();
  }));
  RETURN_IF_ERROR(tensor.CountText());
  return tensor;
}

bool Literal::operator==(const Literal& other) const {
  return dtype_ == other.dtype_ && shape_ == other.shape_ &&
         AreIdentical(leading_, other.leading_);
}

}  // namespace stepscope
