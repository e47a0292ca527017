// Which nodes of a graph are dead in the same steps. A node is dead if it lies
// on the untaken side of a Switch. A region runs or is skipped as a whole, so
// its members must all live and die together.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LIVENESS_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LIVENESS_H_

#include <vector>

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// The class of a node that may run although an input is dead, or that may give
// a dead tensor although it runs.
inline constexpr int kLivesAlone = -1;

// Returns a class for each node. Apart from kLivesAlone, the nodes of one class
// either all run in a step, or are all skipped.
std::vector<int> LivenessClasses(const StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LIVENESS_H_
