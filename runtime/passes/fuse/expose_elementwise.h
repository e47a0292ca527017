// Rewrites what would keep element-wise nodes on a CPU from fusing, where
// shapes are known. An AddN or a BiasAdd becomes plain sums. A Tile or a
// BroadcastTo moves behind its element-wise readers, which then work on the
// small tensor, or broadcast it as they go. Gradients are full of both.

#ifndef STEPSCOPE_RUNTIME_PASSES_FUSE_EXPOSE_ELEMENTWISE_H_
#define STEPSCOPE_RUNTIME_PASSES_FUSE_EXPOSE_ELEMENTWISE_H_

#include "runtime/devices/device.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

void ExposeElementwise(absl::Span<const Device> devices, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_FUSE_EXPOSE_ELEMENTWISE_H_
