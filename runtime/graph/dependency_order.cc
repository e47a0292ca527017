#include "runtime/graph/dependency_order.h"

#include <algorithm>
#include <cstdint>

namespace stepscope {

NodeOrder DependencyOrder(int num_nodes, absl::Span<const NodeId> roots,
                          AppendNeeded append_needed) {
  enum class Visit : uint8_t { kNotYet, kOpen, kDone };
  std::vector<Visit> visits(num_nodes, Visit::kNotYet);
  NodeOrder order;
  // `id` asks to open a node, and `~id` to close it.
  std::vector<NodeId> stack(roots.rbegin(), roots.rend());
  while (!stack.empty()) {
    const NodeId id = stack.back();
    stack.pop_back();
    if (id < 0) {
      visits[~id] = Visit::kDone;
      order.nodes.push_back(~id);
    } else if (visits[id] == Visit::kOpen) {
      order.on_cycle = id;
    } else if (visits[id] == Visit::kNotYet) {
      visits[id] = Visit::kOpen;
      stack.push_back(~id);
      const auto first_needed = std::ssize(stack);
      append_needed(id, stack);
      std::reverse(stack.begin() + first_needed, stack.end());
    }
  }
  return order;
}

}  // namespace stepscope
