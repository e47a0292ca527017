// Removes nodes that only pass a tensor on, and waits for nodes that do
// nothing.

#ifndef STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_REMOVE_IDENTITIES_H_
#define STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_REMOVE_IDENTITIES_H_

#include "runtime/passes/ir/step_graph.h"
#include "runtime/passes/pass_options.h"

namespace stepscope {

// An identity stays if it waits for another node or changes device.
void RemoveIdentities(const PassOptions& options, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_REMOVE_IDENTITIES_H_
