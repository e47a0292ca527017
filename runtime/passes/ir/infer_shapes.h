// Shapes from shape functions.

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

// The same for one kernel node whose producers are done. If its inputs do not
// fit, its shapes stay unknown: it is for the kernel to fail, if it ever runs.
void InferNodeShapes(StepGraph& graph, NodeId id);

void InferShapes(StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_IR_INFER_SHAPES_H_
