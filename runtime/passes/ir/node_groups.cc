#include "runtime/passes/ir/node_groups.h"

namespace stepscope {

std::vector<std::vector<NodeId>> GroupNodes(
    const StepGraph& graph, size_t max_members,
    absl::FunctionRef<bool(const StepNode&)> may_join) {
  constexpr NodeId kUnread = -1;
  constexpr NodeId kReadOutside = -2;
  // The one group that reads each node. A group goes by its last member.
  std::vector<NodeId> read_by(graph.size(), kUnread);
  std::vector<std::vector<NodeId>> groups(graph.size());
  for (const Endpoint fetch : graph.fetches) read_by[fetch.node] = kReadOutside;
  for (const NodeId target : graph.targets) read_by[target] = kReadOutside;
  // Backwards, so that a node's readers have their groups before it does.
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    const StepNode& node = graph.nodes[id];
    NodeId group = kReadOutside;
    if (node.op != nullptr && node.outputs.size() == 1 &&
        node.control_inputs.empty() && !node.inputs.empty() && may_join(node)) {
      group = read_by[id];
      if (group < 0 || groups[group].size() == max_members ||
          graph.nodes[group].placement.device != node.placement.device)
        group = id;
      groups[group].push_back(id);
    }
    for (const Endpoint input : node.inputs) {
      NodeId& reader = read_by[input.node];
      reader = reader == kUnread || reader == group ? group : kReadOutside;
    }
    for (const NodeId control : node.control_inputs)
      read_by[control] = kReadOutside;
  }
  std::erase_if(groups, [](const auto& members) { return members.size() < 2; });
  for (std::vector<NodeId>& members : groups) std::ranges::reverse(members);
  return groups;
}

StepNode& MergeIntoLast(const std::vector<NodeId>& members, StepGraph& graph) {
  StepNode& last = graph.nodes[members.back()];
  for (const NodeId id : members) {
    StepNode& member = graph.nodes[id];
    last.fused_nodes.push_back(member.name);
    last.placement.is_free &= member.placement.is_free;
    if (&member == &last) continue;
    member.removal_reason = absl::StrCat("fused into '", last.name, "'");
    for (const std::string& note : member.notes)
      last.notes.push_back(absl::StrCat("'", member.name, "': ", note));
  }
  return last;
}

}  // namespace stepscope
