// The dtypes that GPU kernels take.

#ifndef STEPSCOPE_RUNTIME_OPS_PORTABLE_GPU_TYPES_H_
#define STEPSCOPE_RUNTIME_OPS_PORTABLE_GPU_TYPES_H_

#include <cstdint>

#include "runtime/core/dtype.h"

namespace stepscope {

// The dtypes that every job can compute with. Some take float64 too.
inline constexpr Types<float, Float16, BFloat16> kGpuFloatTypes;
inline constexpr Types<int32_t, int64_t, uint8_t, bool> kGpuIntegerTypes;

// The dtypes of the tensors that can be on a GPU.
inline constexpr auto kGpuTypes =
    kGpuFloatTypes + kGpuIntegerTypes + Types<double, Complex64>();

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_PORTABLE_GPU_TYPES_H_
