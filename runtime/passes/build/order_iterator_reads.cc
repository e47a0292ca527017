#include "runtime/passes/build/order_iterator_reads.h"

#include <algorithm>

#include "runtime/ops/op_traits.h"

namespace stepscope {

void OrderIteratorReads(StepGraph& graph) {
  // A read that waited for a dead node would be dead too.
  if (!graph.AnyNodeHas(op_traits::kReadsIterator) || graph.has_dead_tensors ||
      graph.awaits_feeds)
    return;
  constexpr OpTraits kOnVariables = op_traits::kVariable |
                                    op_traits::kReadsVariable |
                                    op_traits::kUpdatesVariable;
  // Whether a node needs only feeds, constants and variables. Nothing else is
  // sure to finish without the iterator.
  std::vector<bool> is_free(graph.size());
  std::vector<NodeId> updates;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const StepNode& node = graph.nodes[id];
    const auto is_ready = [&](NodeId other) -> bool { return is_free[other]; };
    is_free[id] =
        (node.op == nullptr || !node.op->stateful || node.Has(kOnVariables)) &&
        node.bodies.empty() &&
        std::ranges::all_of(node.inputs, is_ready, &Endpoint::node) &&
        std::ranges::all_of(node.control_inputs, is_ready);
    if (is_free[id] && node.Has(op_traits::kUpdatesVariable))
      updates.push_back(id);
  }
  if (updates.empty()) return;
  for (StepNode& node : graph.nodes) {
    if (node.Has(op_traits::kReadsIterator))
      node.control_inputs.insert(node.control_inputs.end(), updates.begin(),
                                 updates.end());
  }
  graph.Compact();
}

}  // namespace stepscope
