#include "runtime/passes/fuse/fuse_elementwise.h"

#include <algorithm>

#include "runtime/ops/fused_members.h"
#include "runtime/passes/ir/node_groups.h"

namespace stepscope {
namespace {

void Rewrite(const std::vector<NodeId>& members, StepGraph& graph) {
  std::vector<Endpoint> inputs;
  for (const NodeId id : members) {
    for (const Endpoint input : graph.nodes[id].inputs) {
      if (std::ranges::count(members, input.node) +
              std::ranges::count(inputs, input) ==
          0)
        inputs.push_back(input);
    }
  }
  std::vector<Endpoint> values = inputs;
  MemberWriter writer;
  std::vector<int64_t> operands;
  for (const NodeId id : members) {
    for (const Endpoint input : graph.nodes[id].inputs)
      operands.push_back(std::ranges::find(values, input) - values.begin());
    values.push_back({id, 0});
    writer.Add(*graph.nodes[id].op, graph.nodes[id].attrs);
  }
  StepNode& last = MergeIntoLast(members, graph);
  last.op = FindOp("_FusedElementwise");
  last.attrs = {{"N", std::ssize(inputs)},
                {"T", last.outputs[0].dtype},
                {"nodes", last.fused_nodes},
                {"operands", std::move(operands)}};
  writer.WriteTo(last.attrs);
  last.inputs = std::move(inputs);
}

}  // namespace

bool IsFusibleElementwise(const StepNode& node) {
  return node.op->expression != nullptr && node.op->expression->is_fusible() &&
         kFloatTypes.Contains(node.outputs[0].dtype);
}

void FuseElementwise(StepGraph& graph) {
  // Counting a short program as this many steps also bounds the members.
  constexpr int kLeastSteps = kMaxFusedSteps / kMaxFusedMembers;
  const auto steps_of = [](const StepNode& node) {
    if (!IsFusibleElementwise(node)) return 0;
    return std::max(int{kLeastSteps}, node.op->expression->program().num_steps);
  };
  for (const std::vector<NodeId>& members :
       GroupNodes(graph, kMaxFusedSteps, steps_of))
    Rewrite(members, graph);
  graph.Compact();
}

}  // namespace stepscope
