// Computes the nodes that only ask about a tensor's shape, if the part of the
// shape that they ask about is known before the step.

#ifndef STEPSCOPE_RUNTIME_PASSES_IR_KNOWN_SHAPES_H_
#define STEPSCOPE_RUNTIME_PASSES_IR_KNOWN_SHAPES_H_

#include <optional>

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// Makes an int32 or int64 tensor, unless a value is too large for the dtype.
std::optional<Tensor> IntegerTensor(DType dtype, const Shape& shape,
                                    absl::Span<const int64_t> values);

// Returns the value of a Shape, Size or Rank node, or of a slice of a Shape
// that picks only known dimensions: shape(x)[1] is 3 if x is [?,3]. The shapes
// of the node's producers must have been inferred.
std::optional<Tensor> KnownShapeValue(const StepGraph& graph,
                                      const StepNode& node,
                                      const StepResources& resources);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_IR_KNOWN_SHAPES_H_
