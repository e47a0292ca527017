// Einsum's kernel, for any device that has a sum and a matmul.

#ifndef STEPSCOPE_RUNTIME_KERNELS_LINALG_EINSUM_OP_H_
#define STEPSCOPE_RUNTIME_KERNELS_LINALG_EINSUM_OP_H_

#include "runtime/ops/evaluate.h"

namespace stepscope {

// `make` makes the kernels of Sum and BatchMatMulV2.
absl::StatusOr<std::unique_ptr<Kernel>> MakeEinsumKernel(
    const KernelSpec& spec, decltype(&MakeKernel) make);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_LINALG_EINSUM_OP_H_
