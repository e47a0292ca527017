#include "runtime/kernels/array/operands.h"

#include <algorithm>

namespace stepscope {

int Operands::size() const {
  return in_step_ != nullptr ? in_step_->num_inputs()
                             : static_cast<int>(before_step_->inputs.size());
}

const Shape& Operands::shape(int index) const {
  return in_step_ != nullptr ? in_step_->input(index).shape()
                             : before_step_->inputs[index];
}

absl::Status Operands::CheckScalar(int index, std::string_view what) const {
  if (shape(index).rank() == 0) return absl::OkStatus();
  return InvalidArgument(what, " must be a scalar, but its shape is ",
                         shape(index));
}

absl::StatusOr<Integers> Operands::Elements(int index) const {
  const Tensor* tensor = in_step_ != nullptr ? &in_step_->input(index)
                                             : before_step_->constants[index];
  if (tensor == nullptr) return Integers(nullptr, shape(index).num_elements());
  if (!(kSignedTypes + Types<uint8_t>()).Contains(tensor->dtype())) {
    return InvalidArgument("input ", index, " must be int32 or int64, not ",
                           tensor->dtype());
  }
  return Integers(tensor, tensor->num_elements());
}

absl::StatusOr<Integers> Operands::Vector(int index, int64_t length,
                                          std::string_view what) const {
  if (shape(index).has_rank() && shape(index).rank() != 1) {
    return InvalidArgument(what, " must be a vector, but its shape is ",
                           shape(index));
  }
  ASSIGN_OR_RETURN(const Integers values, Elements(index));
  if (!DimsAgree(values.size(), length)) {
    return InvalidArgument(what, " must have length ", length, ", not ",
                           values.size());
  }
  return values;
}

absl::StatusOr<Integers> Operands::Margins(int index, int64_t rows,
                                           std::string_view what) const {
  const Shape& given = shape(index);
  if (given.has_rank() && (given.rank() != 2 || !DimsAgree(given[0], rows) ||
                           !DimsAgree(given[1], 2))) {
    return InvalidArgument(what, " must have the shape ", Shape{rows, 2},
                           ", not ", given);
  }
  ASSIGN_OR_RETURN(const Integers values, Elements(index));
  for (int64_t i = 0; values.known() && i < values.size(); ++i) {
    if (values[i] < 0)
      return InvalidArgument(what, " must not be negative; one is ", values[i]);
  }
  return values;
}

absl::StatusOr<std::optional<int64_t>> Operands::Single(
    int index, std::string_view what) const {
  ASSIGN_OR_RETURN(const Integers values, Elements(index));
  if (!DimsAgree(values.size(), 1)) {
    return InvalidArgument(what, " must be a single number, but its shape is ",
                           shape(index));
  }
  return values.known() ? std::optional(values[0]) : std::nullopt;
}

absl::StatusOr<Dims> DistinctAxes(const Integers& given, int rank) {
  Dims axes;
  for (int64_t i = 0; i < given.size(); ++i) {
    ASSIGN_OR_RETURN(const int axis, CanonicalAxis(given[i], rank));
    if (std::ranges::find(axes, axis) != axes.end())
      return InvalidArgument("axis ", axis, " is named more than once");
    axes.push_back(axis);
  }
  return axes;
}

absl::StatusOr<int64_t> AddDims(int64_t a, int64_t b) {
  if (a == kUnknownDim || b == kUnknownDim) return kUnknownDim;
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum))
    return InvalidArgument("a dimension of ", a, " + ", b, " is too large");
  return sum;
}

absl::StatusOr<int64_t> MultiplyDims(int64_t a, int64_t b) {
  if (a == kUnknownDim || b == kUnknownDim) return kUnknownDim;
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product))
    return InvalidArgument("a dimension of ", a, " * ", b, " is too large");
  return product;
}

absl::StatusOr<Shape> ShapeOfRank(int64_t rank) {
  if (rank == kUnknownDim) return Shape::UnknownRank();
  if (rank > kMaxRank) {
    return InvalidArgument("a tensor can have at most ", kMaxRank,
                           " dimensions, not ", rank);
  }
  return Shape::UnknownDims(static_cast<int>(rank));
}

}  // namespace stepscope
