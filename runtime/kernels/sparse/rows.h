// One view of a dense, sparse or ragged matrix: its values, and where each row
// begins among them.

#ifndef STEPSCOPE_RUNTIME_KERNELS_SPARSE_ROWS_H_
#define STEPSCOPE_RUNTIME_KERNELS_SPARSE_ROWS_H_

#include "runtime/kernels/sparse/sparse_tensor.h"

namespace stepscope {

struct Rows {
  // In each of these three, a vector is one row.
  static absl::StatusOr<Rows> OfDense(const Tensor& values);
  // The entries must be in the order of their rows.
  static absl::StatusOr<Rows> OfSparse(const KernelContext& context,
                                       const Tensor& indices,
                                       const Tensor& values,
                                       const Tensor& shape);
  static absl::StatusOr<Rows> OfRagged(const Tensor& splits,
                                       const Tensor& values);

  int64_t count() const { return std::ssize(splits) - 1; }
  int64_t length(int64_t row) const { return splits[row + 1] - splits[row]; }

  Tensor values;
  Dims splits;
  bool is_vector = false;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_SPARSE_ROWS_H_
