#include "runtime/executor/regions/lower/frame_loop.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

bool OnlyPassesOn(const StepNode& node) {
  return node.Has(op_traits::kIdentity) && node.inputs.size() == 1 &&
         node.control_inputs.empty();
}

Endpoint SourceOf(const StepGraph& body, Endpoint tensor) {
  while (OnlyPassesOn(body.nodes[tensor.node]))
    tensor = body.nodes[tensor.node].inputs[0];
  return tensor;
}

// Counts the uses of each tensor. A control edge uses a node's first output.
absl::flat_hash_map<Endpoint, int> CountUses(const StepGraph& body) {
  absl::flat_hash_map<Endpoint, int> uses;
  for (const StepNode& node : body.nodes) {
    if (OnlyPassesOn(node)) continue;
    for (const Endpoint input : node.inputs) ++uses[SourceOf(body, input)];
    for (const NodeId control : node.control_inputs)
      ++uses[SourceOf(body, {control, 0})];
  }
  for (const Endpoint fetch : body.fetches) ++uses[SourceOf(body, fetch)];
  return uses;
}

}  // namespace

std::optional<FrameLoop> FrameLoop::Of(const StepNode& frame,
                                       const StepGraph& body) {
  const std::vector<int64_t>& is_invariant = frame.attrs.Ints("is_invariant");
  const int64_t num_inputs = std::ssize(is_invariant);
  const auto feed_of = [&](Endpoint tensor) {
    return std::ranges::find(body.feeds, SourceOf(body, tensor).node) -
           body.feeds.begin();
  };
  absl::flat_hash_map<Endpoint, int> uses = CountUses(body);
  FrameLoop loop = {std::vector<int>(body.feeds.size() - num_inputs, -1)};
  absl::flat_hash_set<Endpoint> merged;
  for (NodeId id = 0; id < body.size(); ++id) {
    const StepNode& node = body.nodes[id];
    if (!node.Has(op_traits::kMerge) || node.inputs.size() != 2) continue;
    const auto [first, back] =
        std::minmax({feed_of(node.inputs[0]), feed_of(node.inputs[1])});
    if (first >= num_inputs || back < num_inputs ||
        back == std::ssize(body.feeds))
      continue;
    // The Merge's second output would tell the first iteration from the others.
    if (is_invariant[first] != 0 || uses[{body.feeds[first], 0}] != 1 ||
        uses[{id, 1}] != 0)
      return std::nullopt;
    loop.inputs[back - num_inputs] = static_cast<int>(first);
    merged.insert({id, 0});
  }
  if (merged.size() != loop.inputs.size() ||
      std::ranges::count(is_invariant, 0) != std::ssize(merged))
    return std::nullopt;

  absl::flat_hash_set<Endpoint> predicates;
  for (const StepNode& node : body.nodes) {
    if (node.Has(op_traits::kSwitch) &&
        merged.contains(SourceOf(body, node.inputs[0])))
      predicates.insert(SourceOf(body, node.inputs[1]));
  }
  if (predicates.size() != 1) return std::nullopt;
  for (NodeId id = 0; id < body.size(); ++id) {
    const StepNode& node = body.nodes[id];
    if (node.Has(op_traits::kSwitch) &&
        predicates.contains(SourceOf(body, node.inputs[1])))
      loop.switches.push_back(id);
  }
  return loop;
}

std::vector<Tensor> FrameLoop::Feeds(std::vector<Tensor> ports) const {
  for (const int input : inputs)
    ports.push_back(std::exchange(ports[input], {}));
  return ports;
}

std::vector<Tensor> FrameLoop::Next(std::vector<Tensor> ports,
                                    absl::Span<const Tensor> fetches) const {
  fetches = fetches.last(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) ports[inputs[i]] = fetches[i];
  return ports;
}

}  // namespace stepscope
