// Runs channels-first (NCHW) image ops as channels-last (NHWC) ones, which are
// the faster on a CPU and the only ones that fuse.
//
// Each converted node is followed by a Transpose back. The next node reads past
// that if it can be converted too, so only the ends of a chain transpose, and a
// model's own transposes around its convolutions cancel.

#ifndef STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_MOVE_CHANNELS_LAST_H_
#define STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_MOVE_CHANNELS_LAST_H_

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// Leaves the shapes to be inferred again.
void MoveChannelsLast(StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_MOVE_CHANNELS_LAST_H_
