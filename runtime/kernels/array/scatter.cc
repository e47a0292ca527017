#include "runtime/kernels/array/scatter.h"

#include <algorithm>

#include "runtime/kernels/array/bad_indices.h"

namespace stepscope {
namespace {

// A vector of indices has one coordinate in each.
Shape AsCoordinates(Shape indices) {
  if (indices.rank() == 1) indices.Append(1);
  return indices;
}

}  // namespace

absl::StatusOr<NdScatter> NdScatter::Create(Fold fold, const Attrs& attrs) {
  ASSIGN_OR_RETURN(const RowFold join, RowFold::Find(fold, attrs.Type("T")));
  ASSIGN_OR_RETURN(const bool ignore, IgnoresBadIndices(attrs));
  return NdScatter(join, ignore);
}

absl::Status NdScatter::CheckShapes(const Shape& target, const Shape& indices,
                                    const Shape& updates) {
  if (!target.has_rank() || !indices.has_rank() || !updates.has_rank())
    return absl::OkStatus();
  if (target.rank() == 0 || indices.rank() == 0)
    return InvalidArgument(
        "neither the target nor the indices may be a scalar");
  Shape wanted = AsCoordinates(indices);
  const int64_t depth = wanted.back();
  if (depth == kUnknownDim) return absl::OkStatus();
  if (depth > target.rank())
    return InvalidArgument("each index has ", depth,
                           " entries, but the target's shape is ", target);
  wanted.Erase(wanted.rank() - 1);
  wanted.Append(target.dims().subspan(depth));
  if (MergeShapes(wanted, updates).ok()) return absl::OkStatus();
  return InvalidArgument("the updates must have the shape ", wanted, ", not ",
                         updates);
}

absl::Status NdScatter::Apply(const KernelContext& context, int indices_input,
                              Tensor& target) const {
  const Shape& given = context.input(indices_input).shape();
  const Tensor& updates = context.input(indices_input + 1);
  RETURN_IF_ERROR(CheckShapes(target.shape(), given, updates.shape()));
  ASSIGN_OR_RETURN(const Integers indices,
                   Operands(context).Elements(indices_input));
  if (indices.size() == 0 && updates.num_elements() == 0)
    return absl::OkStatus();
  if (target.num_elements() == 0 || indices.size() == 0)
    return InvalidArgument("indices of the shape ", given,
                           " pick nothing of the shape ", target.shape());

  const auto depth = static_cast<int>(AsCoordinates(given).back());
  const int64_t count = indices.size() / depth;
  const int64_t run = target.shape().Product(depth, target.rank());
  // Negative if the coordinates are out of range.
  const auto slice_at = [&](int64_t i) -> int64_t {
    int64_t slice = 0;
    for (int axis = 0; axis < depth; ++axis) {
      const int64_t index = indices[i * depth + axis];
      if (index < 0 || index >= target.dim(axis)) return -1;
      slice = slice * target.dim(axis) + index;
    }
    return slice;
  };
  for (int64_t i = 0; !ignore_bad_indices_ && i < count; ++i) {
    if (slice_at(i) < 0)
      return InvalidArgument("index ", i, " lies outside the shape ",
                             target.shape());
  }
  for (int64_t i = 0; i < count; ++i) {
    if (const int64_t slice = slice_at(i); slice >= 0)
      fold_.Join(updates, i * run, target, slice * run, run);
  }
  return absl::OkStatus();
}

}  // namespace stepscope
