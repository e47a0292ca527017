// Decides each Switch whose predicate is constant, such as the training flag of
// a frozen graph, and drops the branch that is never taken.

#ifndef STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_REMOVE_DEAD_BRANCHES_H_
#define STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_REMOVE_DEAD_BRANCHES_H_

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// Returns whether it removed nodes, in which case more constants may fold.
bool RemoveDeadBranches(StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_REMOVE_DEAD_BRANCHES_H_
