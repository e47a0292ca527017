// Lets a step start before its feeds have come, and give each fetch as soon as
// that is computed.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_PARTIAL_STEP_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_PARTIAL_STEP_H_

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// Each feed becomes an _Await, and each fetch a _Deliver. Those are the last
// targets, in the order of the fetches.
void MakePartial(StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_PARTIAL_STEP_H_
