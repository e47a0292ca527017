// Kernels here compute float16 and bfloat16 in float32.

#ifndef STEPSCOPE_RUNTIME_KERNELS_NN_PRECISION_H_
#define STEPSCOPE_RUNTIME_KERNELS_NN_PRECISION_H_

#include "runtime/ops/evaluate.h"

namespace stepscope {

inline DType ComputeType(DType dtype) {
  return dtype == DType::kFloat16 || dtype == DType::kBFloat16 ? DType::kFloat32
                                                               : dtype;
}

// Shares the tensor if it has this dtype already.
inline absl::StatusOr<Tensor> CastTo(DType dtype, const Tensor& tensor,
                                     const StepResources& resources) {
  if (tensor.dtype() == dtype) return tensor;
  ASSIGN_OR_RETURN(std::vector<Tensor> outputs,
                   Evaluate("Cast", {{"DstT", dtype}}, {tensor}, resources));
  return std::move(outputs[0]);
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
