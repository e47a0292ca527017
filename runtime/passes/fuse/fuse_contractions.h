// Moves the work around a convolution or a matmul, in any float type, into it,
// which saves a pass over the tensor for each node absorbed:
//
//   [Pad] -> contraction -> [scales and shifts] -> [residual sum] ->
//   [activation]
//
// The kernel does the same arithmetic in the same order, and rounds where the
// nodes would. No constants are merged, with each other or with the weights.
// The activation is any element-wise op that has one input and an expression.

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
