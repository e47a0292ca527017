// Joins element-wise nodes whose results only feed each other into one kernel,
// which passes over memory once. The kernel has the name of the last node. It
// works in every float type, and rounds after each of the nodes.

#ifndef STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_ELEMENTWISE_H_
#define STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_ELEMENTWISE_H_

#include "runtime/devices/device.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// On a CPU, gradients such as ReluGrad join too, and so does an update of a
// variable by the result.
void FuseElementwise(absl::Span<const Device> devices, StepGraph& graph);

// Whether a fused kernel can run the node: its op has a fusible expression, and
// its tensors are floats.
bool IsFusibleElementwise(const StepNode& node);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_ELEMENTWISE_H_
