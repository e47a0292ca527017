// Orders nodes so that each node comes after the nodes that it depends on.

#ifndef STEPSCOPE_RUNTIME_GRAPH_DEPENDENCY_ORDER_H_
#define STEPSCOPE_RUNTIME_GRAPH_DEPENDENCY_ORDER_H_

#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "runtime/graph/graph.h"

namespace stepscope {

struct NodeOrder {
  std::vector<NodeId> nodes;
  // If the graph has a cycle, this is a node on that cycle. The order ignores
  // the edge that closes a cycle.
  std::optional<NodeId> on_cycle;
};

// Appends the nodes that one node needs.
using AppendNeeded = absl::FunctionRef<void(NodeId, std::vector<NodeId>&)>;

// Orders the roots and all the nodes that they depend on. The order is depth
// first, which keeps the nodes of a branch together, so that their tensors are
// freed early. It uses no recursion, so a deep graph cannot overflow the stack.
NodeOrder DependencyOrder(int num_nodes, absl::Span<const NodeId> roots,
                          AppendNeeded append_needed);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_GRAPH_DEPENDENCY_ORDER_H_
