// What a graph asks about shapes, answered before the step where that is known.

#ifndef STEPSCOPE_RUNTIME_PASSES_IR_KNOWN_SHAPES_H_
#define STEPSCOPE_RUNTIME_PASSES_IR_KNOWN_SHAPES_H_

#include <optional>

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// The value of a Shape, Size or Rank node, or of a slice of a Shape that takes
// only known dimensions. Its producers' shapes must have been inferred.
std::optional<Tensor> KnownShapeValue(const StepGraph& graph,
                                      const StepNode& node,
                                      const StepResources& resources);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_IR_KNOWN_SHAPES_H_
