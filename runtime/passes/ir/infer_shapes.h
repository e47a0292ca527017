// Works out the shapes of tensors before a step, by calling each op's shape
// function.

#ifndef STEPSCOPE_RUNTIME_PASSES_IR_INFER_SHAPES_H_
#define STEPSCOPE_RUNTIME_PASSES_IR_INFER_SHAPES_H_

#include "absl/status/status.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// Sets the shapes of `outputs` from what is known of the inputs.
absl::Status InferOutputShapes(const Op& op, const Attrs& attrs,
                               absl::Span<const Shape> inputs,
                               absl::Span<const Tensor* const> constants,
                               std::vector<TensorType>& outputs);

// Infers the shapes of one kernel node, whose producers must have theirs. If
// its inputs do not fit together, its shapes stay unknown: the kernel reports
// the error, and only if it runs.
void InferNodeShapes(StepGraph& graph, NodeId id);

// Calls InferNodeShapes for each kernel node, in order.
void InferShapes(StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_IR_INFER_SHAPES_H_
