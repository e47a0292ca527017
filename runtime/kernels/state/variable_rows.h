// The rows of a variable that a sparse update picks.

#ifndef STEPSCOPE_RUNTIME_KERNELS_STATE_VARIABLE_ROWS_H_
#define STEPSCOPE_RUNTIME_KERNELS_STATE_VARIABLE_ROWS_H_

#include "runtime/kernels/array/operands.h"

namespace stepscope {

// The input `index`, once it is clear that each element is a row of the
// variable, and that `updates` has a row for each.
inline absl::StatusOr<Integers> PickedRows(const KernelContext& context,
                                           int index, const Shape& variable,
                                           const Shape& updates) {
  if (variable.rank() == 0)
    return InvalidArgument("a scalar variable has no rows");
  Shape wanted = context.input(index).shape();
  wanted.Append(variable.dims().subspan(1));
  if (!MergeShapes(wanted, updates).ok())
    return InvalidArgument("the updates must have the shape ", wanted, ", not ",
                           updates);
  ASSIGN_OR_RETURN(const Integers rows, Operands(context).Elements(index));
  for (int64_t i = 0; i < rows.size(); ++i) {
    if (rows[i] < 0 || rows[i] >= variable[0])
      return InvalidArgument("element ", i, " of the indices is ", rows[i],
                             ", which is outside the range [0, ", variable[0],
                             ")");
  }
  return rows;
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_STATE_VARIABLE_ROWS_H_
