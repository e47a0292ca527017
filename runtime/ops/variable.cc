#include "runtime/ops/variable.h"

#include "runtime/core/status_macros.h"

namespace stepscope {

bool Variable::IsInitialised() const {
  const std::lock_guard lock(mutex_);
  return value_.has_value();
}

absl::StatusOr<Tensor> Variable::Read(DType dtype) const {
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(CheckReadable(dtype));
  return value_;
}

absl::Status Variable::Write(Tensor value, bool must_keep_shape) {
  const std::lock_guard lock(mutex_);
  if (value_.has_value() &&
      (value.dtype() != value_.dtype() ||
       (must_keep_shape && value.shape() != value_.shape()))) {
    return InvalidArgument("the variable '", name_, "' is ", value_.Describe(),
                           ", so it cannot be assigned ", value.Describe());
  }
  value_ = std::move(value);
  ++version_;
  return absl::OkStatus();
}

absl::Status Variable::Update(
    DType dtype,
    absl::FunctionRef<absl::StatusOr<Tensor>(const Tensor&)> change) {
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(CheckReadable(dtype));
  ASSIGN_OR_RETURN(value_, change(value_));
  ++version_;
  return absl::OkStatus();
}

absl::Status Variable::CheckReadable(DType dtype) const {
  if (!value_.has_value()) {
    return FailedPrecondition("the variable '", name_,
                              "' is uninitialized; run its initializer first "
                              "(--init NODE), or restore a checkpoint");
  }
  if (value_.dtype() != dtype)
    return InvalidArgument("the variable '", name_, "' is ", value_.dtype(),
                           ", not ", dtype);
  return absl::OkStatus();
}

}  // namespace stepscope
