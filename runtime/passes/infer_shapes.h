// Shapes from shape functions.

#ifndef STEPSCOPE_RUNTIME_PASSES_INFER_SHAPES_H_
#define STEPSCOPE_RUNTIME_PASSES_INFER_SHAPES_H_

#include "absl/status/status.h"
#include "runtime/passes/step_graph.h"

namespace stepscope {

// Sets the shapes of `outputs` from what is known of the inputs.
absl::Status InferOutputShapes(const Op& op, const Attrs& attrs,
                               absl::Span<const Shape> inputs,
                               absl::Span<const Tensor* const> constants,
                               std::vector<TensorType>& outputs);

// The same for one kernel node whose producers are done. An error names the
// node.
absl::Status InferNodeShapes(StepGraph& graph, NodeId id);

absl::Status InferShapes(StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_INFER_SHAPES_H_
