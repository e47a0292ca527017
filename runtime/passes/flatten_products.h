// Turns an Einsum or a batched product with constant weights into one MatMul
// between two reshapes, so that its weights are packed once and the nodes after
// it can be fused. Only on the CPU, and where the shapes are known.

#ifndef STEPSCOPE_RUNTIME_PASSES_FLATTEN_PRODUCTS_H_
#define STEPSCOPE_RUNTIME_PASSES_FLATTEN_PRODUCTS_H_

#include "runtime/devices/device.h"
#include "runtime/passes/step_graph.h"

namespace stepscope {

void FlattenProducts(absl::Span<const Device> devices,
                     const StepResources& resources, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_FLATTEN_PRODUCTS_H_
