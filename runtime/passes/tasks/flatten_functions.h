// Prepares a graph for being cut between tasks, which a function cannot span.

#ifndef STEPSCOPE_RUNTIME_PASSES_TASKS_FLATTEN_FUNCTIONS_H_
#define STEPSCOPE_RUNTIME_PASSES_TASKS_FLATTEN_FUNCTIONS_H_

#include "absl/status/statusor.h"
#include "runtime/graph/graph.h"
#include "runtime/graph/step_signature.h"

namespace stepscope {

// A copy of the graph with its calls inlined. An If, a Case or a While that
// takes a resource, or whose functions name a task, becomes Switch and Merge
// nodes. No resource passes through an IdentityN, so each one stays on its
// device. Fetches may be renamed in `signature`.
absl::StatusOr<Graph> FlattenFunctions(const Graph& graph,
                                       StepSignature& signature);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_TASKS_FLATTEN_FUNCTIONS_H_
