#include "runtime/passes/simplify/delay_updates.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

// A set of updates. They are taken this many at a time.
using Updates = uint64_t;
constexpr size_t kAtOnce = 64;

// For each node, the handle of the variable whose elements its result shares.
std::vector<std::optional<Endpoint>> SharedVariables(const StepGraph& graph) {
  std::vector<std::optional<Endpoint>> shared(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const StepNode& node = graph.nodes[id];
    if (node.Has(op_traits::kReadsVariable) && node.inputs.size() == 1) {
      shared[id] = node.inputs[0];
    } else if (node.Has(op_traits::kView) && !node.inputs.empty()) {
      shared[id] = shared[node.inputs[0].node];
    }
  }
  return shared;
}

// For each node, the updates that wait for it, directly or not.
std::vector<Updates> Waiting(const StepGraph& graph,
                             absl::Span<const NodeId> updates) {
  std::vector<Updates> own(graph.size());
  for (size_t i = 0; i < updates.size(); ++i) own[updates[i]] = Updates{1} << i;
  std::vector<Updates> waiting(graph.size());
  for (NodeId id = updates.back(); id >= 0; --id) {
    const Updates after = waiting[id] | own[id];
    for (const Endpoint input : graph.nodes[id].inputs)
      waiting[input.node] |= after;
    for (const NodeId control : graph.nodes[id].control_inputs)
      waiting[control] |= after;
  }
  return waiting;
}

}  // namespace

void DelayUpdates(absl::Span<const Device> devices, StepGraph& graph) {
  // An update that waited for a dead node would be dead too.
  if (graph.has_dead_tensors || graph.awaits_feeds) return;
  std::vector<NodeId> all;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const StepNode& node = graph.nodes[id];
    if (node.Has(op_traits::kUpdatesVariable) && !node.inputs.empty() &&
        !devices[node.placement.device].is_gpu())
      all.push_back(id);
  }
  if (all.empty()) return;
  const std::vector<std::optional<Endpoint>> shared = SharedVariables(graph);
  std::vector<std::pair<NodeId, NodeId>> edges;
  for (size_t first = 0; first < all.size(); first += kAtOnce) {
    const auto updates = absl::MakeConstSpan(all).subspan(first, kAtOnce);
    const std::vector<Updates> waiting = Waiting(graph, updates);
    absl::flat_hash_map<Endpoint, Updates> by_handle;
    for (size_t i = 0; i < updates.size(); ++i)
      by_handle[graph.nodes[updates[i]].inputs[0]] |= Updates{1} << i;
    for (NodeId id = 0; id < graph.size(); ++id) {
      const StepNode& node = graph.nodes[id];
      if (node.op == nullptr || node.op->stateful || !node.bodies.empty())
        continue;
      Updates copying = 0;
      Updates ready = ~waiting[id];
      for (const Endpoint input : node.inputs) {
        if (graph.nodes[input.node].op != nullptr) ready &= waiting[input.node];
        if (const std::optional<Endpoint>& handle = shared[input.node])
          copying |= by_handle[*handle];
      }
      for (const NodeId control : node.control_inputs)
        ready &= waiting[control];
      for (Updates left = copying & ready; left != 0; left &= left - 1)
        edges.emplace_back(id, updates[std::countr_zero(left)]);
    }
  }
  for (const auto& [reader, update] : edges) {
    if (graph.nodes[reader].placement.device ==
        graph.nodes[update].placement.device)
      graph.nodes[update].control_inputs.push_back(reader);
  }
  graph.Compact();
}

}  // namespace stepscope
