#include "runtime/core/shape.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "runtime/core/status_macros.h"

namespace stepscope {

Shape Shape::UnknownRank() {
  Shape shape;
  shape.has_rank_ = false;
  return shape;
}

Shape Shape::UnknownDims(int rank) {
  Shape shape;
  shape.dims_.assign(rank, kUnknownDim);
  return shape;
}

void Shape::Append(absl::Span<const int64_t> dims) {
  dims_.insert(dims_.end(), dims.begin(), dims.end());
}

void Shape::Insert(int axis, int64_t dim) {
  dims_.insert(dims_.begin() + axis, dim);
}

void Shape::Erase(int axis) { dims_.erase(dims_.begin() + axis); }

bool Shape::IsFullyKnown() const {
  return has_rank_ &&
         std::ranges::all_of(dims_, [](int64_t dim) { return dim >= 0; });
}

int64_t Shape::Product(int begin, int end) const {
  int64_t product = 1;
  for (int axis = begin; axis < end; ++axis) {
    if (dims_[axis] < 0 ||
        __builtin_mul_overflow(product, dims_[axis], &product)) {
      return kUnknownDim;
    }
  }
  return product;
}

absl::Status Shape::Validate() const {
  if (!has_rank_)
    return InvalidArgument("a tensor cannot have an unknown rank");
  if (rank() > kMaxRank) {
    return InvalidArgument("a tensor can have at most ", kMaxRank,
                           " dimensions, not ", rank());
  }
  int64_t product = 1;
  for (const int64_t dim : dims_) {
    if (dim < 0) {
      return InvalidArgument("the shape ", *this,
                             " has a negative or unknown dimension");
    }
    if (dim != 0 && __builtin_mul_overflow(product, dim, &product)) {
      return InvalidArgument("the shape ", *this,
                             " has more than 2^63 elements");
    }
  }
  return absl::OkStatus();
}

std::string Shape::ToString() const {
  if (!has_rank_) return "[...]";
  const auto format = [](std::string* text, int64_t dim) {
    absl::StrAppend(text, dim == kUnknownDim ? "?" : absl::StrCat(dim));
  };
  return absl::StrCat("[", absl::StrJoin(dims_, ",", format), "]");
}

absl::StatusOr<Shape> MergeShapes(const Shape& a, const Shape& b) {
  if (!a.has_rank()) return b;
  if (!b.has_rank()) return a;
  if (!std::ranges::equal(a.dims(), b.dims(), DimsAgree)) {
    return InvalidArgument("the shapes ", a, " and ", b, " must be equal");
  }
  Shape merged = a;
  for (int axis = 0; axis < a.rank(); ++axis)
    merged[axis] = std::max(a[axis], b[axis]);
  return merged;
}

absl::StatusOr<Shape> WithRank(const Shape& shape, int rank,
                               std::string_view what) {
  if (!shape.has_rank()) return Shape::UnknownDims(rank);
  if (shape.rank() != rank) {
    return InvalidArgument(what, " must have ", rank,
                           rank == 1 ? " dimension" : " dimensions",
                           ", but its shape is ", shape);
  }
  return shape;
}

absl::StatusOr<Shape> BroadcastShapes(const Shape& a, const Shape& b) {
  if (!a.has_rank() || !b.has_rank()) return Shape::UnknownRank();
  const Shape& shorter = a.rank() < b.rank() ? a : b;
  Shape result = a.rank() < b.rank() ? b : a;
  const int offset = result.rank() - shorter.rank();
  for (int axis = 0; axis < shorter.rank(); ++axis) {
    int64_t& dim = result[offset + axis];
    const int64_t other = shorter[axis];
    if (other == 1) continue;
    if (dim == 1 || dim == kUnknownDim) {
      dim = other;
    } else if (!DimsAgree(dim, other)) {
      return InvalidArgument("the shapes ", a, " and ", b,
                             " cannot be broadcast together");
    }
  }
  return result;
}

absl::StatusOr<int> CanonicalAxis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    return InvalidArgument("the axis ", axis, " is outside the range [", -rank,
                           ", ", rank, ")");
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Dims RowMajorStrides(const Shape& shape) {
  Dims strides(shape.rank(), 1);
  for (int axis = shape.rank() - 1; axis > 0; --axis) {
    strides[axis - 1] = strides[axis] * shape[axis];
  }
  return strides;
}

}  // namespace stepscope
