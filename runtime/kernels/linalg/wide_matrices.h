// An input as a batch of float64 or complex128 matrices.

#ifndef STEPSCOPE_RUNTIME_KERNELS_LINALG_WIDE_MATRICES_H_
#define STEPSCOPE_RUNTIME_KERNELS_LINALG_WIDE_MATRICES_H_

#include "runtime/kernels/linalg/matrix_shape.h"
#include "runtime/ops/composition.h"

namespace stepscope {

struct WideMatrices : MatrixShape {
  static absl::StatusOr<WideMatrices> Of(KernelContext& context, int index,
                                         bool as_complex = false) {
    const Tensor& input = context.input(index);
    ASSIGN_OR_RETURN(const MatrixShape shape,
                     MatrixShape::Of(input.shape(), "each input"));
    as_complex |= kComplexTypes.Contains(input.dtype());
    if (!(Types<float, double>() + kComplexTypes).Contains(input.dtype()))
      return UnsupportedDType(input.dtype());
    Composition op(context);
    Tensor values =
        op.Cast(input, as_complex ? DType::kComplex128 : DType::kFloat64);
    RETURN_IF_ERROR(op.status());
    return WideMatrices{shape, std::move(values)};
  }

  absl::Status CheckSquare() const {
    if (rows == columns) return absl::OkStatus();
    return InvalidArgument("the matrices must be square, not ", rows, " by ",
                           columns);
  }
  // Leaves out empty matrices.
  int64_t count() const {
    return values.num_elements() == 0 ? 0 : batch.num_elements();
  }
  template <typename T>
  const T* At(int64_t index) const {
    return values.data<T>() + index * rows * columns;
  }

  Tensor values;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_LINALG_WIDE_MATRICES_H_
