#include "runtime/graph/literal.h"

#include <algorithm>

#include "runtime/core/status_macros.h"

namespace stepscope {

absl::StatusOr<Tensor> Literal::ToTensor(Allocator& allocator) const {
  if (leading_.has_value() &&
      leading_.num_elements() == shape_.num_elements()) {
    return leading_.Reshaped(shape_);
  }
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Create(dtype_, shape_, allocator));
  RETURN_IF_ERROR(VisitDType(kAllTypes, dtype_, [&]<typename T>() {
    const absl::Span<const T> given = leading_.values<T>();
    const absl::Span<T> all = tensor.mutable_values<T>();
    std::fill(std::copy(given.begin(), given.end(), all.begin()), all.end(),
              given.empty() ? T() : given.back());
    return absl::OkStatus();
  }));
  return tensor;
}

bool Literal::operator==(const Literal& other) const {
  return dtype_ == other.dtype_ && shape_ == other.shape_ &&
         AreIdentical(leading_, other.leading_);
}

}  // namespace stepscope
