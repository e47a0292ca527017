#include "runtime/kernels/sparse/rows.h"

#include <numeric>

#include "runtime/kernels/list/elements.h"

namespace stepscope {

absl::StatusOr<Rows> Rows::OfDense(const Tensor& values) {
  if (values.rank() != 1 && values.rank() != 2)
    return InvalidArgument(
        "a dense input must have rank 1 or 2, but its shape is ",
        values.shape());
  const int64_t count = values.rank() == 1 ? 1 : values.dim(0);
  RETURN_IF_ERROR(CheckRoomForTensors(count, DefaultAllocator()));
  Rows rows = {values, Dims(count + 1), values.rank() == 1};
  for (int64_t row = 0; row <= count; ++row)
    rows.splits[row] = row * values.shape().back();
  return rows;
}

absl::StatusOr<Rows> Rows::OfSparse(const KernelContext& context,
                                    const Tensor& indices, const Tensor& values,
                                    const Tensor& shape) {
  ASSIGN_OR_RETURN(const SparseTensor sparse,
                   SparseTensor::Of(indices, values, shape));
  if (sparse.rank() == 0)
    return InvalidArgument("a sparse input must not be a scalar");
  if (sparse.rank() == 1) return OfDense(values);
  RETURN_IF_ERROR(
      CheckRoomForTensors(sparse.shape[0], context.resources().allocator));
  Rows rows = {values, Dims(sparse.shape[0] + 1)};
  for (int64_t entry = 0; entry < sparse.size(); ++entry) {
    const int64_t row = sparse[entry][0];
    if (row < (entry > 0 ? sparse[entry - 1][0] : 0) || row >= rows.count())
      return InvalidArgument("entry ", entry, " is in row ", row, " of ",
                             rows.count(), ", or out of order");
    ++rows.splits[row + 1];
  }
  std::partial_sum(rows.splits.begin(), rows.splits.end(), rows.splits.begin());
  return rows;
}

absl::StatusOr<Rows> Rows::OfRagged(const Tensor& splits,
                                    const Tensor& values) {
  ASSIGN_OR_RETURN(Dims starts, RowSplitsOf(splits, values.num_elements()));
  return Rows{values, std::move(starts)};
}

}  // namespace stepscope
