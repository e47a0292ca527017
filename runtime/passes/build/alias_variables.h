// Makes the readers of an old-style variable see its updates, as in TensorFlow.
//
// In TensorFlow, `v/read` and the views and loop entries after it share the
// variable's memory, so an update shows through them. In this runtime a value
// that was read never changes. The pass therefore reads the variable again:
//   - for a node that waits for an update of the variable;
//   - in each iteration of a loop that updates it or waits for an update;
//   - for a fetch, at the end of the step.
// Other nodes keep the first value, which is an order that TensorFlow allows.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_ALIAS_VARIABLES_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_ALIAS_VARIABLES_H_

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// Runs after Prune and before Place. The fetches of a partial run are not read
// again, because the client gets them before the step ends.
void AliasVariables(bool is_partial, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_ALIAS_VARIABLES_H_
