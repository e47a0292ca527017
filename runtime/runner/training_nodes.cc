#include "runtime/runner/training_nodes.h"

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "runtime/graph/dependency_order.h"
#include "runtime/ops/traits_of.h"

namespace stepscope {
namespace {

bool IsOptimiser(const Node& node) {
  if (const Op* known = FindOp(node.op))
    return known->Has(op_traits::kOptimiser);
  // A graph can still predict if we lack its optimiser, which has only a name.
  const std::string_view op = absl::StripPrefix(node.op, "Resource");
  return op.starts_with("Apply") || op.starts_with("SparseApply");
}

// tf.gradients calls its scopes "gradients", "gradients_1" and so on.
bool IsGradient(const Node& node) {
  const std::vector<std::string_view> scopes = absl::StrSplit(node.name, '/');
  return std::any_of(
      scopes.begin(), scopes.end() - 1, [](std::string_view scope) {
        return scope == "gradients" || scope.starts_with("gradients_");
      });
}

// The outputs of inputs that flow into a node with weights.
std::set<Endpoint> Features(const TypedGraph& typed,
                            const std::vector<bool>& backward) {
  const Graph& graph = typed.graph();
  const std::vector<bool> weights =
      typed.Spread([&](NodeId id) { return IsVariable(graph[id]); },
                   [&](NodeId id) { return PassesValueOn(graph[id]); });
  const auto is_weight = [&](Endpoint input) { return weights[input.node]; };
  std::vector<NodeId> layers;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!backward[id] && std::ranges::any_of(graph[id].inputs, is_weight))
      layers.push_back(id);
  }
  std::set<Endpoint> features;
  DependencyOrder(graph.size(), layers,
                  [&](NodeId id, std::vector<NodeId>& needed) {
                    for (const Endpoint input : graph[id].inputs) {
                      if (NeedsFeed(graph[input.node])) features.insert(input);
                      needed.push_back(input.node);
                    }
                  });
  return features;
}

}  // namespace

std::optional<std::vector<bool>> TrainingNodes(const TypedGraph& typed) {
  const Graph& graph = typed.graph();
  if (std::ranges::none_of(graph.nodes(), IsOptimiser)) return std::nullopt;
  const std::vector<bool> backward = typed.Downstream([&](NodeId id) {
    const Node& node = graph[id];
    return IsOptimiser(node) || IsGradient(node) ||
           TraitsOf(node.op).Has(op_traits::kAssignment) ||
           absl::StrContains(node.op, "Summary");
  });
  const std::set<Endpoint> features = Features(typed, backward);
  const auto is_label = [&](Endpoint input) {
    return NeedsFeed(graph[input.node]) && !features.contains(input);
  };
  return typed.Downstream([&](NodeId id) {
    return backward[id] || std::ranges::any_of(graph[id].inputs, is_label);
  });
}

}  // namespace stepscope
