// The GPU's element-wise ops by name, for kernels that run one inside.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_ELEMENTWISE_KERNELS_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_ELEMENTWISE_KERNELS_H_

#include <string_view>

#include "runtime/devices/work/scalar_ops.h"

namespace stepscope {

// The op has a GPU kernel, or is empty for the identity.
ScalarOp ScalarOpNamed(std::string_view op);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_ELEMENTWISE_KERNELS_H_
