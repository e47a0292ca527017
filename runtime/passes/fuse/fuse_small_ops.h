// Runs stretches of float nodes on tiny tensors as one program, since
// starting a kernel would cost each of them far more than its work. Unlike a
// fused element-wise loop, it may also move elements about. Only on the CPU,
// and where the shapes are known.

#ifndef STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_SMALL_OPS_H_
#define STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_SMALL_OPS_H_

#include "runtime/devices/device.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

void FuseSmallOps(absl::Span<const Device> devices,
                  const StepResources& resources, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_SMALL_OPS_H_
