// Constant folding: runs once, while planning, each stateless node whose inputs
// are all constants, and replaces the node by its result.

#ifndef STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_FOLD_CONSTANTS_H_
#define STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_FOLD_CONSTANTS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "runtime/passes/ir/step_graph.h"
#include "runtime/passes/pass_options.h"

namespace stepscope {

// Also infers shapes, because a folded value can fix a shape and a known shape
// can fold a Shape node. A result of more than max_folded_bytes is kept only if
// the inputs were at least as large. A node that fails is left in the graph, so
// that the step reports the error.
absl::Status FoldConstants(const PassOptions& options,
                           const StepResources& resources, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_FOLD_CONSTANTS_H_
