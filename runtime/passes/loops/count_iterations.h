// Finds the loops whose condition only compares counters with limits. Such a
// loop knows at its start how often it will run, and so needs neither its
// condition nor the counters that nothing else reads.

#ifndef STEPSCOPE_RUNTIME_PASSES_LOOPS_COUNT_ITERATIONS_H_
#define STEPSCOPE_RUNTIME_PASSES_LOOPS_COUNT_ITERATIONS_H_

#include "runtime/devices/device.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// Does nothing unless `loop` is such a While on a CPU. It is a node of `outer`,
// and its bodies have been optimised.
void CountIterations(absl::Span<const Device> devices, const StepGraph& outer,
                     StepNode& loop);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_LOOPS_COUNT_ITERATIONS_H_
