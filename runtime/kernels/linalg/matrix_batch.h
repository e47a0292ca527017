// Runs a function of dense matrices over a node's batch, in double precision
// and on the intra-op threads.

#ifndef STEPSCOPE_RUNTIME_KERNELS_LINALG_MATRIX_BATCH_H_
#define STEPSCOPE_RUNTIME_KERNELS_LINALG_MATRIX_BATCH_H_

#include <array>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "runtime/kernels/linalg/dense_algebra.h"
#include "runtime/ops/kernel.h"

namespace stepscope {

struct MatrixBatch {
  // The shape to which the inputs' batch dimensions broadcast.
  Shape batch;
  // For each output that is computed, the dimensions of its result for one
  // matrix: those of a scalar, a vector or a matrix. Any further outputs of the
  // node are placeholders.
  absl::InlinedVector<Dims, 3> results;

  Shape OutputShape(int index) const;
};

// The inputs and outputs for one matrix of the batch. An input or output that
// is absent or empty has null data.
struct MatrixTask {
  const DenseAlgebra& algebra;
  std::array<MatrixIn, 2> in;
  std::array<MatrixOut, 3> out;
};

// Sets every output, in the dtype of the inputs. `solve` is not called if all
// results are empty.
absl::Status ForEachMatrix(
    KernelContext& context, const MatrixBatch& batch, double flops_each,
    absl::FunctionRef<absl::Status(const MatrixTask&)> solve);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_LINALG_MATRIX_BATCH_H_
