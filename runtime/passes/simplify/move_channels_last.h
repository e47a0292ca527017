// Runs channels-first (NCHW) image ops as channels-last (NHWC) ops, because
// NHWC is faster on a CPU and is the only layout that fuses.
//
// Each converted node is followed by a Transpose back to NCHW. A reader that
// can be converted too skips that Transpose. So only the two ends of a chain
// transpose, and a model's own transposes around its convolutions cancel out.

#ifndef STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_MOVE_CHANNELS_LAST_H_
#define STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_MOVE_CHANNELS_LAST_H_

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// The caller must infer the shapes again afterwards.
void MoveChannelsLast(StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_MOVE_CHANNELS_LAST_H_
