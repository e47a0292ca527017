// A tensor seen as a batch of matrices, which are its last two axes.

#ifndef STEPSCOPE_RUNTIME_KERNELS_LINALG_MATRIX_SHAPE_H_
#define STEPSCOPE_RUNTIME_KERNELS_LINALG_MATRIX_SHAPE_H_

#include <cstdint>
#include <string_view>

#include "runtime/core/shape.h"
#include "runtime/core/status_macros.h"

namespace stepscope {

// Before a step, any part may be unknown.
struct MatrixShape {
  // `what` names the tensor in the error, as in "the input".
  static absl::StatusOr<MatrixShape> Of(const Shape& shape,
                                        std::string_view what) {
    if (!shape.has_rank()) return MatrixShape{shape, kUnknownDim, kUnknownDim};
    const int batch_rank = shape.rank() - 2;
    if (batch_rank < 0) {
      return InvalidArgument(
          what, " must have at least 2 dimensions, but its shape is ", shape);
    }
    return MatrixShape{Shape(shape.dims().first(batch_rank)), shape[batch_rank],
                       shape.back()};
  }

  // Returns the batch dimensions followed by `dims`.
  Shape Batched(absl::Span<const int64_t> dims) const {
    Shape shape = batch;
    if (shape.has_rank()) shape.Append(dims);
    return shape;
  }

  Shape batch;
  int64_t rows;
  int64_t columns;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_LINALG_MATRIX_SHAPE_H_
