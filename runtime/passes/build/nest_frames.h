// Takes the cycles out of old-style loops (Enter, Merge, Switch, NextIteration,
// Exit): each loop becomes one _Frame node, whose body is one iteration.
//
// The body is fed what entered, then what the last iteration passed to
// NextIteration; it returns what reached each Exit, then each NextIteration.
// Any of these may be dead, which is all the control flow that a body needs.
//
// In a task's part of a graph, a target may be inside a loop, and runs in each
// iteration. A loop with transfers has its frame's name in `shared_as`.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_NEST_FRAMES_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_NEST_FRAMES_H_

#include "absl/status/status.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// `graph` comes from Prune, and is in order but for the loops' back edges.
absl::Status NestFrames(int max_depth, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_NEST_FRAMES_H_
