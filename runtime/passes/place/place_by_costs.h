// Spreads nodes over the devices by their measured times. Each node that is
// free to move (Placement::is_free) goes to the device where it would finish
// first.

#ifndef STEPSCOPE_RUNTIME_PASSES_PLACE_PLACE_BY_COSTS_H_
#define STEPSCOPE_RUNTIME_PASSES_PLACE_PLACE_BY_COSTS_H_

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// `nanos` has the time of each node by name. Returns false, and changes
// nothing, unless the step is predicted to get at least a tenth shorter.
bool PlaceByCosts(const absl::flat_hash_map<std::string_view, int64_t>& nanos,
                  int num_devices, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PLACE_PLACE_BY_COSTS_H_
