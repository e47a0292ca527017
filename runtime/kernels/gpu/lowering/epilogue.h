// What the rules of convolutions and matmuls share.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_LOWERING_EPILOGUE_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_LOWERING_EPILOGUE_H_

#include "runtime/kernels/gpu/lowering/symbolic.h"

namespace stepscope {

// Whether the node may round operands of this dtype to TF32.
inline bool AllowsTf32(const RuleContext& node, DType dtype) {
  return dtype == DType::kFloat32 && node.precision() == MatMulPrecision::kTf32;
}

// Applies the node's epilogue, if it has one, and sets its output.
absl::Status SetContractionResult(RuleContext& node, Symbolic sums);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_LOWERING_EPILOGUE_H_
