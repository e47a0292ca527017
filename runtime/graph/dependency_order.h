// Orders nodes so that each comes after those that it needs.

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
  // A node that needs itself. The order ignores the edge that closes a cycle.
  std::optional<NodeId> on_cycle;
};

// Appends the nodes that one node needs.
using AppendNeeded = absl::FunctionRef<void(NodeId, std::vector<NodeId>&)>;

// The roots and all that they need, depth first, which keeps a branch together
// and so its tensors short-lived. Uses no recursion.
NodeOrder DependencyOrder(int num_nodes, absl::Span<const NodeId> roots,
                          AppendNeeded append_needed);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_GRAPH_DEPENDENCY_ORDER_H_
