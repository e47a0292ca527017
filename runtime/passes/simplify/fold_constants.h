// Computes once what would come out the same in every step.

#ifndef STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_FOLD_CONSTANTS_H_
#define STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_FOLD_CONSTANTS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "runtime/passes/ir/step_graph.h"
#include "runtime/passes/pass_options.h"

namespace stepscope {

// Infers shapes as it goes, because each helps the other. A result of more than
// max_folded_bytes is kept only if the inputs were at least as large. A node
// that fails is left to fail in the step.
absl::Status FoldConstants(const PassOptions& options,
                           const StepResources& resources, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_FOLD_CONSTANTS_H_
