// The launches that every GPU takes. The CUDA plug-in and the simulator refuse
// the same kernels.

#ifndef STEPSCOPE_RUNTIME_DEVICES_KERNEL_LIMITS_H_
#define STEPSCOPE_RUNTIME_DEVICES_KERNEL_LIMITS_H_

#include <cstdint>
#include <limits>

#include "runtime/core/status_macros.h"
#include "runtime/devices/work/kernel_source.h"

namespace stepscope {

inline absl::Status CheckKernelLimits(const KernelSource& source) {
  constexpr int kMaxThreads = 1024;
  // So many pointers fill the 4 KiB that every driver allows.
  constexpr size_t kMaxParameters = 512;
  if (source.threads < 1 || source.threads > kMaxThreads || source.blocks < 1 ||
      source.blocks > std::numeric_limits<int32_t>::max())
    return InvalidArgument("kernel '", source.name, "' cannot have ",
                           source.blocks, " blocks of ", source.threads,
                           " threads");
  if (source.argument_bytes.size() > kMaxParameters)
    return InvalidArgument("kernel '", source.name, "' cannot have ",
                           source.argument_bytes.size(), " parameters");
  return absl::OkStatus();
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_KERNEL_LIMITS_H_
