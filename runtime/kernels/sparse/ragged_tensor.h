// A ragged tensor: flat values, and the row splits of each ragged dimension.

#ifndef STEPSCOPE_RUNTIME_KERNELS_SPARSE_RAGGED_TENSOR_H_
#define STEPSCOPE_RUNTIME_KERNELS_SPARSE_RAGGED_TENSOR_H_

#include <vector>

#include "runtime/kernels/sparse/sparse_tensor.h"

namespace stepscope {

struct RaggedTensor {
  // Reads `ragged_rank` inputs of splits, outermost first, and then the values.
  static absl::StatusOr<RaggedTensor> At(const KernelContext& context,
                                         int ragged_rank);

  // The length of the outermost dimension.
  int64_t rows() const {
    return splits.empty() ? values.dim(0) : std::ssize(splits[0]) - 1;
  }

  // Sets the outputs to the splits, of this dtype, and then the values.
  absl::Status SetOutputs(KernelContext& context, DType splits_dtype) const;

  // Puts dimensions of these sizes in front of the outermost, which becomes
  // their product.
  void Unflatten(absl::Span<const int64_t> dims);

  std::vector<Dims> splits;
  Tensor values;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_SPARSE_RAGGED_TENSOR_H_
