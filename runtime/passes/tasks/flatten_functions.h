// Prepares a Graph for being split among tasks. A function runs as a whole in
// one task, so each function that may span tasks is replaced by its nodes.

#ifndef STEPSCOPE_RUNTIME_PASSES_TASKS_FLATTEN_FUNCTIONS_H_
#define STEPSCOPE_RUNTIME_PASSES_TASKS_FLATTEN_FUNCTIONS_H_

#include "absl/status/statusor.h"
#include "runtime/graph/graph.h"
#include "runtime/graph/step_signature.h"

namespace stepscope {

// Returns a copy of the graph with its calls inlined. An If, a Case or a While
// that takes a resource, or whose functions name a task, becomes Switch and
// Merge nodes. Resources are routed around every IdentityN, so that each
// resource stays on its own device. Fetches may be renamed in `signature`.
absl::StatusOr<Graph> FlattenFunctions(const Graph& graph,
                                       StepSignature& signature);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_TASKS_FLATTEN_FUNCTIONS_H_
