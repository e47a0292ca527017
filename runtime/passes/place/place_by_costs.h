// Spreads the nodes that nothing ties to a device over all the devices, by
// their measured times: each goes where it would finish first.

#ifndef STEPSCOPE_RUNTIME_PASSES_PLACE_PLACE_BY_COSTS_H_
#define STEPSCOPE_RUNTIME_PASSES_PLACE_PLACE_BY_COSTS_H_

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// `nanos` has the time of each node by name. Changes nothing, and returns
// false, unless the step should get clearly shorter.
bool PlaceByCosts(const absl::flat_hash_map<std::string_view, int64_t>& nanos,
                  int num_devices, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PLACE_PLACE_BY_COSTS_H_
