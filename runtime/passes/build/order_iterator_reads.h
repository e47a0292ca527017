// A step fails when its iterator has no more elements. TensorFlow has by then
// run the updates that do not need the element, such as that of an optimiser's
// step count, and later steps compute with that count. This pass makes those
// updates come first here too.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_ORDER_ITERATOR_READS_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_ORDER_ITERATOR_READS_H_

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

void OrderIteratorReads(StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_ORDER_ITERATOR_READS_H_
