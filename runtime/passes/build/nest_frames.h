// Takes the cycles out of old-style loops (Enter, Merge, Switch, NextIteration,
// Exit), so that every plan is acyclic. Each loop becomes one _Frame node,
// whose body is one iteration.
//
// The body's feeds are the tensors that entered the loop, followed by those
// that the previous iteration passed to NextIteration. Its fetches are the
// inputs of each Exit, followed by those of each NextIteration. Any of these
// tensors may be dead, which is all the control flow that a body needs.
//
// In a task's part of a cluster's graph, a target may be inside a loop, and
// then runs in each iteration. A loop that sends or receives tensors gets its
// frame name in the attribute `shared_as`.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_NEST_FRAMES_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_NEST_FRAMES_H_

#include "absl/status/status.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// `graph` comes from Prune, so its nodes are in dependency order except for the
// loops' back edges.
absl::Status NestFrames(int max_depth, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_NEST_FRAMES_H_
