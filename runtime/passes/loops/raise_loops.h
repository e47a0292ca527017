// Turns each old-style loop that has the form which TensorFlow writes into a
// While. Its iterations then run no Merge, Switch or NextIteration, and the
// passes that know a While apply to it. A loop of any other form stays as it
// is.

#ifndef STEPSCOPE_RUNTIME_PASSES_LOOPS_RAISE_LOOPS_H_
#define STEPSCOPE_RUNTIME_PASSES_LOOPS_RAISE_LOOPS_H_

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// The loops must have been nested; see build/nest_frames.h.
void RaiseLoops(StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_LOOPS_RAISE_LOOPS_H_
