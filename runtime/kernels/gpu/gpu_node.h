// The kernel of a node that is placed on a GPU.
//
// Its inputs may be anywhere. It brings each to where the op's kernel wants it,
// so planning decides only how fast a step is, and never whether it is right.
// It also flushes denormals around a library, and finds another way if the
// library refuses the call.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_GPU_NODE_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_GPU_NODE_H_

#include <memory>

#include "runtime/devices/gpu/gpu.h"
#include "runtime/ops/gpu_registry.h"

namespace stepscope {

// Copies the constants that the kernel reads on the device there.
absl::StatusOr<std::unique_ptr<Kernel>> MakeGpuNode(std::shared_ptr<Gpu> gpu,
                                                    const Op& op,
                                                    const GpuChoice& choice,
                                                    const KernelSpec& spec);

// What a CPU kernel may be given: the tensor, or a list with all its elements,
// in main memory. Waits for the GPU if it must.
absl::StatusOr<Tensor> ValueOnHost(const Tensor& tensor,
                                   const StepResources& host);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_GPU_NODE_H_
