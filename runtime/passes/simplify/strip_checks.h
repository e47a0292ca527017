// Takes out the nodes that only assert, check or print (op_traits::kCheck).
// Each becomes an Identity or a NoOp, so that its readers and control edges
// stay valid.

#ifndef STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_STRIP_CHECKS_H_
#define STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_STRIP_CHECKS_H_

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

void StripChecks(StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_STRIP_CHECKS_H_
