// Gives each If, Case, While, dataset op and call that was not inlined a
// StepGraph for each of its functions, in StepNode::bodies.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_FUNCTION_BODIES_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_FUNCTION_BODIES_H_

#include "absl/functional/function_ref.h"
#include "runtime/graph/step_signature.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// Takes the graph of one function call through stage 1 of the pipeline.
using BuildBody = absl::FunctionRef<absl::StatusOr<StepGraph>(
    const Graph&, const StepSignature&)>;

// `step` must have been pruned from `graph`. Fails if a function's argument or
// result types differ from its node's.
absl::Status AttachFunctionBodies(const Graph& graph, BuildBody build,
                                  StepGraph& step);

// Where `node` passes the same constant to its bodies in every call or
// iteration, puts that constant into the bodies, so that weights inside a loop
// are folded and packed once too.
void PassConstantsIn(const StepGraph& outer, StepNode& node);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_FUNCTION_BODIES_H_
