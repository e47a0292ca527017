// Makes constants of the variables that a step only reads, so that they are
// folded, fused and packed like the weights of a frozen graph.

#ifndef STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_FOLD_VARIABLES_H_
#define STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_FOLD_VARIABLES_H_

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// Lists those variables in graph.folded_variables, because the plan is valid
// only until one of them is written. A read inside a branch or a loop is not
// folded, since a loop may be waiting for another step's write.
void FoldVariables(const KernelHost& host, const StepResources& resources,
                   StepGraph& graph);

// Returns the handle that a node with the trait kVariable gives in a step.
absl::StatusOr<Tensor> HandleOfVariable(const StepNode& node,
                                        const KernelHost& host,
                                        const StepResources& resources);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_FOLD_VARIABLES_H_
