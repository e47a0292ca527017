// Lists a step's kernels and copies under TensorFlow's names for a GPU's lanes.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_TRACING_GPU_LANES_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_TRACING_GPU_LANES_H_

#include <string_view>

#include "runtime/devices/device.h"
#include "runtime/executor/tracing/listing.h"

namespace tensorflow {
class StepStats;
}  // namespace tensorflow

namespace stepscope {

// Each is on its stream's lane, and again on "stream:all" or "memcpy".
void AddGpuLanes(const Listing& listing, const Trace& trace,
                 absl::Span<const Device> devices,
                 tensorflow::StepStats& stats);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_TRACING_GPU_LANES_H_
