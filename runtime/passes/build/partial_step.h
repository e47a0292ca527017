// Prepares the graph of a partial run, in which the step starts before its
// feeds arrive and hands over each fetch as soon as it is computed.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_PARTIAL_STEP_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_PARTIAL_STEP_H_

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// Each feed becomes an _Await node, and each fetch a _Deliver node. The
// _Deliver nodes are appended to the targets, in the order of the fetches.
void MakePartial(StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_PARTIAL_STEP_H_
