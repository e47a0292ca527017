// Moves the work around a float32 convolution or matrix product into it, which
// saves a pass over the tensor for each node absorbed:
//
//   [Pad] -> contraction -> [scales and shifts] -> [residual sum] ->
//   [activation]
//
// Scales go into the constant weights and shifts into one bias. The rest become
// oneDNN post-ops, so this is the CPU's lowering and runs after placement.

#ifndef STEPSCOPE_RUNTIME_PASSES_FUSE_CONTRACTIONS_H_
#define STEPSCOPE_RUNTIME_PASSES_FUSE_CONTRACTIONS_H_

#include "absl/status/status.h"
#include "runtime/passes/pass_options.h"
#include "runtime/passes/step_graph.h"

namespace stepscope {

// Needs inferred shapes. New weights come from `allocator`.
absl::Status FuseContractions(const PassOptions& options, Allocator& allocator,
                              StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_FUSE_CONTRACTIONS_H_
