// Asks NVML, the driver's management library, how much of a GPU is in use.
// Unlike cudaMemGetInfo, that makes no context on the GPU.

#ifndef STEPSCOPE_RUNTIME_DEVICES_CUDA_NVML_USE_H_
#define STEPSCOPE_RUNTIME_DEVICES_CUDA_NVML_USE_H_

#include "runtime/devices/accelerator.h"

namespace stepscope {

// `pci_bus_id` is as cudaDeviceGetPCIBusId gives it. NVML's own numbers for the
// GPUs differ from CUDA's.
absl::StatusOr<GpuUse> ReadGpuUse(const char* pci_bus_id);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_CUDA_NVML_USE_H_
