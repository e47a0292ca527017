// Common subexpression elimination. If several stateless nodes have the same
// op, attributes, inputs and device, only the first runs and the readers of the
// others read its result. The same holds for reads of a variable that wait for
// the same nodes, since they might as well run at the same moment. A Keras
// optimiser has such a read of its step count for each weight.

#ifndef STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_MERGE_DUPLICATES_H_
#define STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_MERGE_DUPLICATES_H_

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

void MergeDuplicates(StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_MERGE_DUPLICATES_H_
