// The kernels of a _Recv at the edge of a GPU. Neither holds a thread while its
// copy runs.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_TRANSFERS_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_TRANSFERS_H_

#include <memory>

#include "runtime/devices/gpu/gpu.h"
#include "runtime/ops/kernel.h"

namespace stepscope {

// From the host or from another GPU. The first kernel to read it waits for it.
std::unique_ptr<Kernel> MakeUploadKernel(std::shared_ptr<Gpu> gpu);

// To the host.
std::unique_ptr<Kernel> MakeDownloadKernel(std::shared_ptr<Gpu> gpu);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_TRANSFERS_H_
