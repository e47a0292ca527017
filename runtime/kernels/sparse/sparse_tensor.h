// A sparse tensor among a kernel's inputs, and the way to return one.

#ifndef STEPSCOPE_RUNTIME_KERNELS_SPARSE_SPARSE_TENSOR_H_
#define STEPSCOPE_RUNTIME_KERNELS_SPARSE_SPARSE_TENSOR_H_

#include <vector>

#include "runtime/ops/composition.h"

namespace stepscope {

using Coordinates = absl::Span<const int64_t>;

struct SparseTensor {
  // Checks that the three tensors fit each other, but not the coordinates.
  static absl::StatusOr<SparseTensor> Of(const Tensor& indices,
                                         const Tensor& values,
                                         const Tensor& shape);
  // The same for three inputs that are `stride` apart.
  static absl::StatusOr<SparseTensor> At(const KernelContext& context,
                                         int first, int stride = 1) {
    return Of(context.input(first), context.input(first + stride),
              context.input(first + 2 * stride));
  }

  int64_t size() const { return indices.dim(0); }
  int rank() const { return static_cast<int>(shape.size()); }
  Coordinates operator[](int64_t entry) const {
    return indices.values<int64_t>().subspan(entry * rank(), rank());
  }

  absl::Status CheckBounds() const;
  // Fails unless the entries are in bounds, distinct and in row-major order.
  absl::Status CheckOrder() const;

  // Returns the entries in row-major order.
  std::vector<int64_t> Sorted() const;

  Tensor indices;
  Tensor values;
  Dims shape;
};

// Returns the rows of `values` at these positions. A position of -1 gives
// zeros.
absl::StatusOr<Tensor> PickRows(const KernelContext& context,
                                const Tensor& values,
                                absl::Span<const int64_t> positions);

// Sets three outputs that are `stride` apart. `indices` has the coordinates of
// one entry after another.
absl::Status SetSparseOutputs(KernelContext& context,
                              std::vector<int64_t> indices,
                              const absl::StatusOr<Tensor>& values,
                              const Dims& shape, int first = 0, int stride = 1);

// Joins sparse tensors of one rank and dtype along a new first axis, or
// several: `batch` has as many elements as there are parts. Each other
// dimension is the largest of the parts'. Sets the first three outputs.
absl::Status SetOutputsToStack(KernelContext& context,
                               absl::Span<const SparseTensor> parts,
                               const Shape& batch, DType dtype);

// Cuts a sparse tensor along its first axis. The parts lack that axis.
absl::StatusOr<std::vector<SparseTensor>> RowsOf(const KernelContext& context,
                                                 const SparseTensor& whole);

// Reads the row splits of a ragged dimension, which must ascend from 0 to
// `count`.
absl::StatusOr<Dims> RowSplitsOf(const Tensor& splits, int64_t count);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_SPARSE_SPARSE_TENSOR_H_
