// Makes the readers of an old-style variable see its updates, as in TensorFlow.
//
// There, `v/read` and the identities, reshapes, switches and loop entries after
// it share the variable's memory, which an update overwrites. Here a value that
// was read never changes. So the variable is read again for a node that waits
// for an update of it, in each iteration of a loop if a loop updates it or
// waits for an update, and for a fetch at the end of the step. Other nodes keep
// the first value, which is one of the orders that TensorFlow allows.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_ALIAS_VARIABLES_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_ALIAS_VARIABLES_H_

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// Comes after Prune and before Place. The fetches of a partial run leave before
// its end.
void AliasVariables(bool is_partial, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_ALIAS_VARIABLES_H_
