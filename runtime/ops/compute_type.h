// Kernels compute float16 and bfloat16 in float32, and round the result.

#ifndef STEPSCOPE_RUNTIME_OPS_COMPUTE_TYPE_H_
#define STEPSCOPE_RUNTIME_OPS_COMPUTE_TYPE_H_

#include "runtime/core/dtype.h"

namespace stepscope {

// Returns the type in which arithmetic on `dtype` values is done.
inline DType ComputeType(DType dtype) {
  return dtype == DType::kFloat16 || dtype == DType::kBFloat16 ? DType::kFloat32
                                                               : dtype;
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_COMPUTE_TYPE_H_
