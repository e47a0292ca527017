// Makes a batch of the tensors that a queue or a dataset has collected.

#ifndef STEPSCOPE_RUNTIME_KERNELS_LIST_STACK_ROWS_H_
#define STEPSCOPE_RUNTIME_KERNELS_LIST_STACK_ROWS_H_

#include "runtime/ops/kernel.h"

namespace stepscope {

// Stacks `rows` along a new first axis. A dimension that `row_shape` leaves
// unknown is that of the largest row. Smaller rows are filled up with the
// single element of `padding`, or with zeros if it is null. A row that is too
// large is DATA_LOSS, as in TensorFlow.
absl::StatusOr<Tensor> StackRows(absl::Span<const Tensor* const> rows,
                                 DType dtype, const Shape& row_shape,
                                 const Tensor* padding,
                                 const StepResources& resources);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_LIST_STACK_ROWS_H_
