// Chooses the float32 nodes of a GPU that compute in 16 bits under mixed
// precision.
//
// Convolutions and matmuls do. So do the element-wise, pooling and layout ops
// between two of them, unless such an op also reads a tensor that was computed
// in float32. Every other op keeps float32: reductions, softmax, norms, ops
// whose results grow fast, and whatever updates a variable.

#ifndef STEPSCOPE_RUNTIME_PASSES_PRECISION_NARROW_NODES_H_
#define STEPSCOPE_RUNTIME_PASSES_PRECISION_NARROW_NODES_H_

#include <string_view>
#include <vector>

#include "runtime/devices/device.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

struct NarrowChoice {
  bool is_narrow = false;
  // Why the node is narrow, or why a contraction is not. Otherwise it is empty.
  std::string_view reason;
};

// Returns a choice for each node. `narrow` is float16 or bfloat16.
std::vector<NarrowChoice> ChooseNarrowNodes(const StepGraph& graph,
                                            absl::Span<const Device> devices,
                                            DType narrow);

// Whether a narrow node takes this input in 16 bits.
bool IsNarrowedInput(const StepGraph& graph, const StepNode& node, int index);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PRECISION_NARROW_NODES_H_
