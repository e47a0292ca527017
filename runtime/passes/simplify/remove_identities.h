// Removes the nodes that only pass a tensor on, and the control edges from
// nodes that do nothing, such as a NoOp without inputs.

#ifndef STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_REMOVE_IDENTITIES_H_
#define STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_REMOVE_IDENTITIES_H_

#include "runtime/passes/ir/step_graph.h"
#include "runtime/passes/pass_options.h"

namespace stepscope {

// An identity stays if it has a control input or is on another device than its
// input, because it then orders nodes or moves the tensor.
void RemoveIdentities(const PassOptions& options, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_REMOVE_IDENTITIES_H_
