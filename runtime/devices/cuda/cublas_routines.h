// Matmuls on cuBLASLt.

#ifndef STEPSCOPE_RUNTIME_DEVICES_CUDA_CUBLAS_ROUTINES_H_
#define STEPSCOPE_RUNTIME_DEVICES_CUDA_CUBLAS_ROUTINES_H_

#include <cublasLt.h>

#include "runtime/devices/cuda/cuda_routine.h"

namespace stepscope {

absl::Status FromCublas(cublasStatus_t status, std::string_view call);

// All of a call but its algorithm. Making it needs no GPU.
struct MatMulDescriptors {
  using Layout = Owned<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy>;

  absl::Status Describe(const MatMulCall& call);

  Owned<cublasLtMatmulDesc_t, cublasLtMatmulDescDestroy> operation;
  Layout a;
  Layout b;
  // C's too.
  Layout d;
};

// `choice` is as for Stream::PreparePlan. The handle outlives the routine's
// last call.
RoutineOrError PrepareMatMul(cublasLtHandle_t handle, const MatMulCall& call,
                             int choice, int64_t workspace_limit);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_CUDA_CUBLAS_ROUTINES_H_
