// Drops operations that change nothing, such as x * 1, and replaces some
// operations by cheaper ones, such as x ** 2 by a square.

#ifndef STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_SIMPLIFY_ARITHMETIC_H_
#define STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_SIMPLIFY_ARITHMETIC_H_

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// The graph's shapes must have been inferred.
void SimplifyArithmetic(StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_SIMPLIFY_ARITHMETIC_H_
