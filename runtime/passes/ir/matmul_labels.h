// An Einsum or a batched matrix product, as a label for each axis.

#ifndef STEPSCOPE_RUNTIME_PASSES_IR_MATMUL_LABELS_H_
#define STEPSCOPE_RUNTIME_PASSES_IR_MATMUL_LABELS_H_

#include <optional>

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

struct MatMulLabels {
  // Nothing unless the node is such a product in float32, all its shapes are
  // known and not empty, and no tensor has a label twice or broadcasts one.
  static std::optional<MatMulLabels> Of(const StepGraph& graph,
                                        const StepNode& node);

  std::array<Dims, 2> operands;
  Dims output;
};

// The axis that has the label, or -1.
inline int AxisOf(const Dims& labels, int64_t label) {
  const auto found = std::ranges::find(labels, label);
  return found == labels.end() ? -1 : static_cast<int>(found - labels.begin());
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_IR_MATMUL_LABELS_H_
