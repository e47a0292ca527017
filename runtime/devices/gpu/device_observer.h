// Says who is to see the GPU work of one node: a trace, counters, or both. The
// executor makes an observer for each node of such a step, and the node's
// kernel finds it in its context.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_DEVICE_OBSERVER_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_DEVICE_OBSERVER_H_

#include <cstdint>

#include "runtime/core/allocator.h"

namespace stepscope {

class GpuTrace;

// What one call of a node asked of its GPU.
struct GpuCounts {
  int64_t launches = 0;
  int64_t host_waits = 0;
};

struct DeviceObserver {
  GpuTrace* trace = nullptr;
  // The node that the trace's spans belong to.
  const void* node = nullptr;
  GpuCounts* counts = nullptr;
};

// In both of these, `observer` may be null.
inline void CountLaunch(const DeviceObserver* observer) {
  if (observer != nullptr && observer->counts != nullptr)
    ++observer->counts->launches;
}
inline void CountHostWait(const DeviceObserver* observer) {
  if (observer != nullptr && observer->counts != nullptr)
    ++observer->counts->host_waits;
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_DEVICE_OBSERVER_H_
