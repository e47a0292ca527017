#include "runtime/runner/training_nodes.h"

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"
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

// Old Keras spells its optimisers with plain assignments.
bool AssignsGradients(const TypedGraph& typed) {
  const Graph& graph = typed.graph();
  const std::vector<bool> after =
      typed.Downstream([&](NodeId id) { return IsGradient(graph[id]); });
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (after[id] && TraitsOf(graph[id].op).Has(op_traits::kUpdatesVariable))
      return true;
  }
  return false;
}

// A loss may work on the predictions for a while before it meets a label.
bool IsInScopeOfLoss(const Node& node) {
  static const RE2& scopes = *new RE2(
      R"((loss|metrics|Accuracy|Crossentropy|BinaryCrossentropy|SoftmaxCrossentropy|MeanSquare|Top_?k|StandardError)(_\d+)?/.*)");
  return RE2::FullMatch(node.name, scopes);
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

std::optional<Training> TrainingNodes(const TypedGraph& typed) {
  const Graph& graph = typed.graph();
  if (std::ranges::none_of(graph.nodes(), IsOptimiser) &&
      !AssignsGradients(typed))
    return std::nullopt;
  const std::vector<bool> backward = typed.Downstream([&](NodeId id) {
    const Node& node = graph[id];
    return IsOptimiser(node) || IsGradient(node) ||
           TraitsOf(node.op).Has(op_traits::kAssignment | op_traits::kSummary);
  });
  const std::set<Endpoint> features = Features(typed, backward);
  const auto is_label = [&](Endpoint input) {
    return NeedsFeed(graph[input.node]) && !features.contains(input);
  };
  return Training{backward, typed.Downstream([&](NodeId id) {
                    return backward[id] || IsInScopeOfLoss(graph[id]) ||
                           std::ranges::any_of(graph[id].inputs, is_label);
                  })};
}

}  // namespace stepscope
