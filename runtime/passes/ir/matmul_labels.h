// Describes an Einsum or a batched matmul by a label for each axis, as in
// "bik,bkj->bij".

#ifndef STEPSCOPE_RUNTIME_PASSES_IR_MATMUL_LABELS_H_
#define STEPSCOPE_RUNTIME_PASSES_IR_MATMUL_LABELS_H_

#include <optional>

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

struct MatMulLabels {
  // Returns nothing unless the node is an Einsum or a batched matmul of two
  // float tensors, all its shapes are known and not empty, and no tensor
  // repeats or broadcasts a label.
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
