// Runs softmax(scale * query . key + mask) . value as one kernel, which never
// stores all the scores. The products may be Einsums or batched MatMuls, with
// their axes in any order. Only on the CPU, and where the shapes are known.

#ifndef STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_ATTENTION_H_
#define STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_ATTENTION_H_

#include "runtime/devices/device.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

void FuseAttention(absl::Span<const Device> devices, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_ATTENTION_H_
