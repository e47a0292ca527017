// Turns an Einsum or a batched matmul with constant weights into one MatMul
// between two reshapes, so that its weights are packed once and the nodes after
// it can be fused. It acts only on the CPU, and only where the shapes are
// known.

#ifndef STEPSCOPE_RUNTIME_PASSES_FUSE_FLATTEN_MATMULS_H_
#define STEPSCOPE_RUNTIME_PASSES_FUSE_FLATTEN_MATMULS_H_

#include "runtime/devices/device.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

void FlattenMatMuls(absl::Span<const Device> devices,
                    const StepResources& resources, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_FUSE_FLATTEN_MATMULS_H_
