// Conversions for the kernels that compute float16 and bfloat16 in float32.

#ifndef STEPSCOPE_RUNTIME_KERNELS_NN_PRECISION_H_
#define STEPSCOPE_RUNTIME_KERNELS_NN_PRECISION_H_

#include "runtime/kernels/math/conversion.h"
#include "runtime/ops/compute_type.h"
#include "runtime/ops/evaluate.h"

namespace stepscope {

// Shares the tensor if it has this dtype already.
inline absl::StatusOr<Tensor> CastTo(DType dtype, const Tensor& tensor,
                                     const StepResources& resources) {
  if (tensor.dtype() == dtype) return tensor;
  ASSIGN_OR_RETURN(const Conversion conversion,
                   Conversion::Create(tensor.dtype(), dtype));
  ASSIGN_OR_RETURN(Tensor converted,
                   Tensor::Create(dtype, tensor.shape(), resources.allocator));
  conversion.Run(resources.pool, tensor, converted);
  return converted;
}

// Sets an output to a result that was computed in another dtype.
inline absl::Status SetOutputAs(KernelContext& context, int index, DType dtype,
                                const Tensor& result) {
  ASSIGN_OR_RETURN(Tensor output, CastTo(dtype, result, context.resources()));
  context.SetOutput(index, std::move(output));
  return absl::OkStatus();
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_NN_PRECISION_H_
