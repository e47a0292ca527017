// Gives If, Case, While and the calls that were not inlined their functions as
// step graphs of their own.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_FUNCTION_BODIES_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_FUNCTION_BODIES_H_

#include "absl/functional/function_ref.h"
#include "runtime/graph/step_signature.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

using BuildBody = absl::FunctionRef<absl::StatusOr<StepGraph>(
    const Graph&, const StepSignature&)>;

// `step` was pruned from `graph`. Checks each function's types against the
// node's.
absl::Status AttachFunctionBodies(const Graph& graph, BuildBody build,
                                  StepGraph& step);

// Makes constants of a body's arguments that are the same constant in every run
// of it, so that its weights are packed once too.
void PassConstantsIn(const StepGraph& outer, StepNode& node);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_FUNCTION_BODIES_H_
