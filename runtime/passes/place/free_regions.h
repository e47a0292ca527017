// Finds the parts of a step that may run on either the CPU or a GPU. A free
// region is a connected run of the nodes that are on a GPU without having asked
// for one. It includes whole colocation groups, and the free nodes in the
// bodies of its loops and branches.

#ifndef STEPSCOPE_RUNTIME_PASSES_PLACE_FREE_REGIONS_H_
#define STEPSCOPE_RUNTIME_PASSES_PLACE_FREE_REGIONS_H_

#include "absl/container/flat_hash_map.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// This is valid until a node is added to the step.
struct FreeRegions {
  // The region of each free node, counted from 0. A constant is in no region,
  // since each device gets its own copy.
  absl::flat_hash_map<const StepNode*, int> region_of;
  int count = 0;
};

FreeRegions FindFreeRegions(const StepGraph& step);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PLACE_FREE_REGIONS_H_
