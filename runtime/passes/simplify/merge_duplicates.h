// Common subexpression elimination: of stateless nodes that do the same to the
// same inputs on the same device, only the first runs.

#ifndef STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_MERGE_DUPLICATES_H_
#define STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_MERGE_DUPLICATES_H_

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

void MergeDuplicates(StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_MERGE_DUPLICATES_H_
