// Replaces softmax(scale * query . key + mask) . value by one _Attention
// kernel, which never stores all the scores at once. The two matmuls may be
// Einsums or batched MatMuls, with their axes in any order. The pass acts only
// on the CPU, and only where the shapes are known.

#ifndef STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_ATTENTION_H_
#define STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_ATTENTION_H_

#include "runtime/devices/device.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

void FuseAttention(absl::Span<const Device> devices, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_ATTENTION_H_
