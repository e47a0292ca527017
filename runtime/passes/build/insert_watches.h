// Passes each watched tensor through a _Tap node, which reports the tensor's
// value. That includes tensors inside branches and loop bodies.
//
// The tensor's readers wait for the tap. Watches are therefore reported in the
// order of cause and effect, and no later pass can fold or fuse the tensor
// away.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_INSERT_WATCHES_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_INSERT_WATCHES_H_

#include "runtime/graph/step_signature.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// Fills in graph.watch_sites. Handles and lists cannot be watched.
void InsertWatches(absl::Span<const TensorWatch> watches, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_INSERT_WATCHES_H_
