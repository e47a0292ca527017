// Replaces each large constant by an equal tensor that another plan of the
// session holds. Each plan folds its own weights, and without this pass each
// would keep its own copy of them.

#ifndef STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_SHARE_CONSTANTS_H_
#define STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_SHARE_CONSTANTS_H_

#include "runtime/ops/shared_weights.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// Branches and loop bodies are included.
void ShareConstants(SharedWeights& shared, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_SHARE_CONSTANTS_H_
