// Passes each watched tensor through a _Tap, in branches and loop bodies too.
//
// Its readers then wait for the tap, so watches are seen in the order of cause
// and effect, and no later pass can fold or fuse the tensor away.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_INSERT_WATCHES_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_INSERT_WATCHES_H_

#include "runtime/graph/step_signature.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// Fills in graph.watch_sites. Handles and lists cannot be watched.
void InsertWatches(absl::Span<const TensorWatch> watches, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_INSERT_WATCHES_H_
