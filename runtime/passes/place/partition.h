// Cuts every edge between two devices with a _Send on one and a _Recv on the
// other, in branches and loop bodies too.
//
// One scheduler serves all the devices of a process, so a _Recv simply follows
// its _Send in the plan. Constants are not sent: each device gets its own.

#ifndef STEPSCOPE_RUNTIME_PASSES_PLACE_PARTITION_H_
#define STEPSCOPE_RUNTIME_PASSES_PLACE_PARTITION_H_

#include "runtime/devices/device.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

void Partition(absl::Span<const Device> devices, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PLACE_PARTITION_H_
