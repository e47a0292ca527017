#include "runtime/graph/graph.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/log/absl_check.h"
#include "absl/strings/numbers.h"
#include "runtime/core/nearest_name.h"
#include "runtime/core/status_macros.h"
#include "runtime/graph/function.h"

namespace stepscope {

bool Node::NamesFunctions() const {
  return std::ranges::any_of(attrs.entries(), [](const Attrs::Entry& entry) {
    return entry.second.kind() == AttrValue::Kind::kFunction;
  });
}

std::pair<std::string_view, int32_t> SplitTensorName(std::string_view name) {
  const size_t colon = name.rfind(':');
  int32_t port = 0;
  if (colon != std::string_view::npos &&
      absl::SimpleAtoi(name.substr(colon + 1), &port) && port >= 0) {
    return {name.substr(0, colon), port};
  }
  return {name, 0};
}

NodeId Graph::Add(Node node) {
  const NodeId id = size();
  ABSL_CHECK(ids_.emplace(node.name, id).second)
      << "two nodes are called " << node.name;
  nodes_.push_back(std::move(node));
  return id;
}

NodeId Graph::AddRenaming(Node node) {
  while (ids_.contains(node.name)) absl::StrAppend(&node.name, "_", size());
  return Add(std::move(node));
}

std::optional<NodeId> Graph::FindNode(std::string_view name) const {
  const auto found = ids_.find(name);
  return found != ids_.end() ? std::optional(found->second) : std::nullopt;
}

absl::StatusOr<Endpoint> Graph::ResolveTensor(std::string_view name) const {
  const auto [node_name, port] = SplitTensorName(name);
  if (const std::optional<NodeId> id = FindNode(node_name))
    return Endpoint{*id, port};
  NearestName nearest(node_name);
  for (const Node& node : nodes_) nearest.Consider(node.name);
  return NotFound("the graph has no node '", node_name, "'",
                  nearest.Suggestion());
}

Graph Graph::WithoutNodes() const {
  Graph graph;
  graph.functions_ = functions_;
  graph.gradients_ = gradients_;
  return graph;
}

void Graph::AddFunction(std::shared_ptr<const Function> function) {
  std::shared_ptr<const Function>& held = functions_[function->name];
  if (held == nullptr) held = std::move(function);
}

const Function* Graph::FindFunction(std::string_view name) const {
  const auto found = functions_.find(name);
  return found != functions_.end() ? found->second.get() : nullptr;
}

std::vector<std::shared_ptr<const Function>> Graph::FunctionsNeededBy(
    const Attrs& attrs) const {
  std::vector<std::shared_ptr<const Function>> needed;
  absl::flat_hash_set<std::string_view> seen;
  const auto need = [&](std::string_view name) {
    const auto found = functions_.find(name);
    if (found != functions_.end() && seen.insert(found->first).second)
      needed.push_back(found->second);
  };
  const auto need_named = [&](const Attrs& of_node) {
    for (const auto& [name, value] : of_node.entries()) {
      for (const auto& named : value.values<AttrValue::Function>())
        need(named.name);
    }
  };
  need_named(attrs);
  for (size_t next = 0; next < needed.size();) {
    for (const FunctionNode& node : needed[next++]->body) {
      need(node.op);
      need_named(node.attrs);
    }
  }
  return needed;
}

void Graph::SetGradient(std::string function, std::string gradient) {
  gradients_.insert_or_assign(std::move(function), std::move(gradient));
}

const Function* Graph::FindGradient(std::string_view function) const {
  const auto found = gradients_.find(function);
  return found != gradients_.end() ? FindFunction(found->second) : nullptr;
}

std::string Graph::TensorName(Endpoint endpoint) const {
  return absl::StrCat(nodes_[endpoint.node].name, ":", endpoint.port);
}

}  // namespace stepscope
