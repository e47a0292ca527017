// Moves the work around a float32 convolution or matrix product into it, which
// saves a pass over the tensor for each node absorbed:
//
//   [Pad] -> contraction -> [scales and shifts] -> [residual sum] ->
//   [activation]
//
// The kernel does the same arithmetic in the same order, while its sums are in
// registers. No constants are merged, with each other or with the weights.

#ifndef STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_CONTRACTIONS_H_
#define STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_CONTRACTIONS_H_

#include "absl/status/status.h"
#include "runtime/passes/ir/step_graph.h"
#include "runtime/passes/pass_options.h"

namespace stepscope {

// Needs inferred shapes.
absl::Status FuseContractions(const PassOptions& options, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_CONTRACTIONS_H_
