// Cuts every edge between two devices, with a _Send on the producer's device
// and a _Recv on the reader's. That includes edges in branches and loop bodies.
//
// One scheduler serves all the devices of a process, so a _Recv simply follows
// its _Send in the plan. Constants are not sent: each device gets a copy.

#ifndef STEPSCOPE_RUNTIME_PASSES_PLACE_PARTITION_H_
#define STEPSCOPE_RUNTIME_PASSES_PLACE_PARTITION_H_

#include "runtime/devices/device.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

void Partition(absl::Span<const Device> devices, StepGraph& graph);

// Partitions a step whose tensors stay on GPUs from one step to the next, as
// those of eager operations do. Each feed will come on its device in
// `feed_devices`, and each fetch of plain data is left where it was placed.
void PartitionResident(absl::Span<const Device> devices,
                       absl::Span<const int> feed_devices, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PLACE_PARTITION_H_
