#include "runtime/ops/variable.h"

#include <algorithm>
#include <tuple>

#include "absl/container/inlined_vector.h"
#include "runtime/core/status_macros.h"

namespace stepscope {

bool Variable::IsInitialised() const {
  const std::lock_guard lock(mutex_);
  return value_.has_value();
}

absl::StatusOr<Tensor> Variable::Read(DType dtype,
                                      const DeviceObserver* observer) const {
  ASSIGN_OR_RETURN(const Tensor value, ReadInPlace(dtype));
  return value.OnHost(DefaultAllocator(), observer);
}

absl::StatusOr<Tensor> Variable::ReadInPlace(DType dtype) const {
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
  if (!value_.has_value() && must_keep_shape &&
      !MergeShapes(declared_, value.shape()).ok()) {
    return InvalidArgument("the variable '", name_,
                           "' is declared with the shape ", declared_,
                           ", so it cannot be assigned ", value.Describe());
  }
  value_ = std::move(value);
  ++version_;
  return absl::OkStatus();
}

void Variable::Declare(const Shape& shape) {
  const std::lock_guard lock(mutex_);
  if (!value_.has_value()) declared_ = shape;
}

absl::Status Variable::Modify(
    absl::Span<Variable* const> variables, DType dtype, Allocator& allocator,
    const DeviceObserver* observer,
    absl::FunctionRef<absl::Status(absl::Span<Tensor>)> change) {
  absl::InlinedVector<Use, 4> uses;
  for (Variable* variable : variables) uses.push_back({variable, dtype});
  return Bind(uses, allocator, observer, change);
}

absl::Status Variable::Bind(
    absl::Span<const Use> uses, Allocator& allocator,
    const DeviceObserver* observer,
    absl::FunctionRef<absl::Status(absl::Span<Tensor>)> use_values) {
  // Every caller locks the variables in the same order, which prevents
  // deadlock.
  absl::InlinedVector<Variable*, 4> sorted;
  for (const Use& use : uses) sorted.push_back(use.variable);
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted);
      twice != sorted.end())
    return InvalidArgument("the variable '", (*twice)->name_,
                           "' is given twice");
  absl::InlinedVector<std::unique_lock<std::mutex>, 4> locks;
  for (const Variable* variable : sorted) locks.emplace_back(variable->mutex_);

  for (const auto& [variable, dtype, writes, shape] : uses) {
    RETURN_IF_ERROR(variable->CheckReadable(dtype));
    Tensor& value = variable->value_;
    if (shape != nullptr && *shape != value.shape())
      return absl::AbortedError(absl::StrCat("the variable '", variable->name_,
                                             "' has changed its shape"));
    const bool is_aligned =
        shape == nullptr ||
        reinterpret_cast<uintptr_t>(value.bytes()) % kAlignment == 0;
    if ((!writes || value.IsSoleOwner()) && is_aligned &&
        value.device() == allocator.device())
      continue;
    ASSIGN_OR_RETURN(value, value.Copy(allocator, observer));
  }
  absl::InlinedVector<Tensor, 4> values;
  for (const Use& use : uses) {
    values.push_back(std::move(use.variable->value_));
    if (!use.writes) continue;
    ++use.variable->version_;
    // Strings that change are to be counted again.
    std::ignore = values.back().ReserveText(0);
  }
  absl::Status status = use_values(absl::MakeSpan(values));
  for (size_t i = 0; i < values.size(); ++i) {
    status.Update(values[i].CountText());
    uses[i].variable->value_ = std::move(values[i]);
  }
  return status;
}

void Variable::Clear() {
  const std::lock_guard lock(mutex_);
  value_.Reset();
  ++version_;
}

absl::StatusOr<Shape> Variable::ReadShape() const {
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(CheckReadable(value_.dtype()));
  return value_.shape();
}

Tensor Variable::Peek() const {
  const std::lock_guard lock(mutex_);
  return value_;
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
