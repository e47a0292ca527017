#include "runtime/kernels/list/stack_rows.h"

#include <algorithm>

#include "runtime/kernels/array/strided_copy.h"
#include "runtime/kernels/list/elements.h"

namespace stepscope {
namespace {

absl::StatusOr<Shape> LargestShape(absl::Span<const Tensor* const> rows,
                                   DType dtype, const Shape& row_shape) {
  Shape shape = row_shape;
  for (int axis = 0; axis < shape.rank(); ++axis)
    shape[axis] = std::max<int64_t>(shape[axis], 0);
  for (const Tensor* row : rows) {
    if (row->dtype() != dtype || row->rank() != shape.rank())
      return InvalidArgument("cannot make a batch of ", dtype, row_shape,
                             " with a ", row->Describe(), " element");
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (row->dim(axis) <= shape[axis]) continue;
      if (row_shape[axis] >= 0)
        return absl::DataLossError(
            absl::StrCat("cannot pad a ", row->Describe(),
                         " element to the smaller shape ", row_shape));
      shape[axis] = row->dim(axis);
    }
  }
  return shape;
}

}  // namespace

absl::StatusOr<Tensor> StackRows(absl::Span<const Tensor* const> rows,
                                 DType dtype, const Shape& row_shape,
                                 const Tensor* padding,
                                 const StepResources& resources) {
  ASSIGN_OR_RETURN(const Shape shape, LargestShape(rows, dtype, row_shape));
  ASSIGN_OR_RETURN(Tensor batch,
                   Tensor::Create(dtype, StackedShape(std::ssize(rows), shape),
                                  resources.allocator));
  if (batch.num_elements() == 0) return batch;
  const int64_t size = shape.num_elements();
  if (std::ranges::any_of(
          rows, [&](const Tensor* row) { return row->num_elements() < size; }))
    FillRegion(padding, batch, Region::Whole(batch.shape()), resources);
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    const Tensor& row = *rows[i];
    if (row.num_elements() == size) {
      CopyRuns(row, {0}, size, batch, i * size);
    } else if (row.num_elements() > 0) {
      Region to = Region::Whole(shape);
      for (int axis = 0; axis < shape.rank(); ++axis)
        to.Narrow(axis, 0, row.dim(axis));
      to.first = i * size;
      CopyRegion(row, Region::Whole(row.shape()), batch, to, resources);
    }
  }
  RETURN_IF_ERROR(batch.CountText());
  return batch;
}

}  // namespace stepscope
