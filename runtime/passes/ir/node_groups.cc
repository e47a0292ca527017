#include "runtime/passes/ir/node_groups.h"

namespace stepscope {

std::vector<std::vector<NodeId>> GroupNodes(
    const StepGraph& graph, int capacity,
    absl::FunctionRef<int(const StepNode&)> size_of) {
  constexpr NodeId kUnread = -1;
  constexpr NodeId kReadOutside = -2;
  // The one group that reads each node. A group goes by its last member.
  std::vector<NodeId> read_by(graph.size(), kUnread);
  std::vector<std::vector<NodeId>> groups(graph.size());
  std::vector<int> sizes(graph.size());
  for (const Endpoint fetch : graph.fetches) read_by[fetch.node] = kReadOutside;
  for (const NodeId target : graph.targets) read_by[target] = kReadOutside;
  // Backwards, so that a node's readers have their groups before it does.
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    const StepNode& node = graph.nodes[id];
    NodeId group = kReadOutside;
    const bool is_plain = node.op != nullptr && node.outputs.size() == 1 &&
                          node.control_inputs.empty() && !node.inputs.empty();
    if (const int size = is_plain ? size_of(node) : 0; size > 0) {
      group = read_by[id];
      if (group < 0 || sizes[group] + size > capacity ||
          graph.nodes[group].placement.device != node.placement.device)
        group = id;
      groups[group].push_back(id);
      sizes[group] += size;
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
