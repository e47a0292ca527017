// Makes constants of the variables that a step only reads, so that they are
// folded, fused and packed like the weights of a frozen graph. Of a variable
// that the step updates, the shape is still known.

#ifndef STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_FOLD_VARIABLES_H_
#define STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_FOLD_VARIABLES_H_

#include "runtime/passes/ir/step_graph.h"
#include "runtime/passes/variable_use.h"

namespace stepscope {

// Lists those variables in graph.folded_variables, because the plan is valid
// only until one of them changes. A read is not folded in a loop that may be
// waiting for another step's write.
void FoldVariables(const KernelHost& host, VariableUse use,
                   const StepResources& resources, StepGraph& graph);

// Returns the handle that a node with the trait kVariable gives in a step.
absl::StatusOr<Tensor> HandleOfVariable(const StepNode& node,
                                        const KernelHost& host,
                                        const StepResources& resources);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_FOLD_VARIABLES_H_
