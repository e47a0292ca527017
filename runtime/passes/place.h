// Gives every node a device, and the reason for it.

#ifndef STEPSCOPE_RUNTIME_PASSES_PLACE_H_
#define STEPSCOPE_RUNTIME_PASSES_PLACE_H_

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "runtime/devices/device.h"
#include "runtime/passes/pass_options.h"
#include "runtime/passes/step_graph.h"

namespace stepscope {

// A node gets the first device that meets the requests of its colocation group.
// `step` was just pruned from `graph`, whose other nodes' requests must be met
// too unless options.place_pruned_graph is set.
absl::Status Place(const Graph& graph, absl::Span<const Device> devices,
                   const PassOptions& options, StepGraph& step);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PLACE_H_
