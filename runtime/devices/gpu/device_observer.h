// Says who is to see the GPU work of one node: a trace, a recording, or both.
// The executor makes an observer for each node of such a step, and the node's
// kernel finds it in its context.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_DEVICE_OBSERVER_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_DEVICE_OBSERVER_H_

#include "runtime/core/allocator.h"

namespace stepscope {

class GpuTrace;
class Recording;

struct DeviceObserver {
  // If this is set, kernels are added to it and are not launched.
  Recording* recording = nullptr;
  GpuTrace* trace = nullptr;
  // The node that the trace's spans belong to.
  const void* node = nullptr;
};

// Null unless the step is being recorded. `observer` may be null.
inline Recording* RecordingOf(const DeviceObserver* observer) {
  return observer != nullptr ? observer->recording : nullptr;
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_DEVICE_OBSERVER_H_
