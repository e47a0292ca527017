// Runs each GPU kernel against its CPU twin: what `stepscope doctor` reports.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_CHECKUP_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_CHECKUP_H_

#include "runtime/kernels/gpu/twins.h"

namespace stepscope {

// In float32, float16 and bfloat16, wherever the kernel takes them. A kernel
// that fails is a comparison with a fault.
std::vector<TwinComparison> CheckGpuKernels(const std::shared_ptr<Gpu>& gpu,
                                            const StepResources& resources);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_CHECKUP_H_
