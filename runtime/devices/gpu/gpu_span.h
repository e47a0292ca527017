// One kernel or copy of a traced step.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_GPU_SPAN_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_GPU_SPAN_H_

#include <cstdint>
#include <optional>
#include <string>

#include "runtime/devices/copy_kind.h"

namespace stepscope {

struct GpuSpan {
  // The node of the observer that saw it.
  const void* node = nullptr;
  // None for a kernel.
  std::optional<CopyKind> copy;
  std::string name;
  int64_t bytes = 0;
  // On the host's steady clock: when the work was queued, and when it ran.
  int64_t launch_nanos = 0;
  int64_t start_nanos = 0;
  int64_t end_nanos = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_GPU_SPAN_H_
