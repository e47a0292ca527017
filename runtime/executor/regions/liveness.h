// Which nodes of a graph are dead in the same steps. A node is dead if it lies
// on the untaken side of a Switch. A region runs or is skipped as a whole, so
// its members must all live and die together.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LIVENESS_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LIVENESS_H_

#include <vector>

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// Whether the node runs exactly if all of its inputs are alive, and then gives
// no dead tensor.
bool PassesOnDeadness(const StepNode& node);

// Returns a number for each node. Nodes with the same number, for which
// PassesOnDeadness holds, either all run in a step or are all skipped.
std::vector<int> LivenessClasses(const StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LIVENESS_H_
