// Combines updates with slices of a tensor, as ScatterNd does. Each row of a
// matrix of indices picks one slice.

#ifndef STEPSCOPE_RUNTIME_KERNELS_ARRAY_SCATTER_H_
#define STEPSCOPE_RUNTIME_KERNELS_ARRAY_SCATTER_H_

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/math/row_folds.h"

namespace stepscope {

class NdScatter {
 public:
  static absl::StatusOr<NdScatter> Create(Fold fold, const Attrs& attrs);

  static absl::Status CheckShapes(const Shape& target, const Shape& indices,
                                  const Shape& updates);

  // Reads the indices from input `indices_input`, and the updates from the next
  // input. The updates are applied in order. On failure no update is applied.
  absl::Status Apply(const KernelContext& context, int indices_input,
                     Tensor& target) const;

 private:
  NdScatter(const RowFold& fold, bool ignore_bad_indices)
      : fold_(fold), ignore_bad_indices_(ignore_bad_indices) {}

  RowFold fold_;
  bool ignore_bad_indices_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_ARRAY_SCATTER_H_
