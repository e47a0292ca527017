// Finds groups of nodes that can become one kernel without making any other
// node wait. Nothing outside a group reads any member but the last.

#ifndef STEPSCOPE_RUNTIME_PASSES_IR_NODE_GROUPS_H_
#define STEPSCOPE_RUNTIME_PASSES_IR_NODE_GROUPS_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// Each group has at least two members, which are in the graph's order and on
// one device. `size_of` says how much of a group's `capacity` a node takes, or
// 0 if the node may not join. It is called only for kernels that have inputs,
// one output and no control inputs.
std::vector<std::vector<NodeId>> GroupNodes(
    const StepGraph& graph, int capacity,
    absl::FunctionRef<int(const StepNode&)> size_of);

// Records that the last member stands for all, and returns it.
StepNode& MergeIntoLast(const std::vector<NodeId>& members, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_IR_NODE_GROUPS_H_
