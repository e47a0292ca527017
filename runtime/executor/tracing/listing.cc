#include "runtime/executor/tracing/listing.h"

#include <algorithm>
#include <optional>

#include "runtime/executor/plan/region_node.h"

namespace stepscope {

std::string Listing::NameOf(Endpoint tensor) const {
  const std::string& name = (*this)[tensor.node].name;
  return tensor.port == 0 ? name : absl::StrCat(name, ":", tensor.port);
}

std::vector<std::string> Listing::InputNames(NodeId position) const {
  const Entry& entry = entries_[position];
  std::vector<std::string> names;
  names.reserve(entry.inputs.size() + entry.control_inputs.size());
  for (const Endpoint input : entry.inputs) names.push_back(NameOf(input));
  for (const NodeId control : entry.control_inputs)
    names.push_back("^" + (*this)[control].name);
  return names;
}

absl::flat_hash_map<const void*, NodeId> Listing::PositionsByAddress() const {
  absl::flat_hash_map<const void*, NodeId> by_address;
  for (const auto& [plan, positions] : positions_) {
    for (NodeId id = 0; id < std::ssize(positions); ++id)
      by_address[&plan->graph().nodes[id]] = positions[id];
  }
  return by_address;
}

Endpoint Listing::TensorOf(const Plan& plan, Endpoint tensor) const {
  const auto alias = aliases_.find({&plan, tensor});
  return alias != aliases_.end()
             ? alias->second
             : Endpoint{PositionOf(plan, tensor.node), tensor.port};
}

struct Listing::Scope {
  // This is filled in only if the graph has a region.
  std::optional<absl::flat_hash_map<std::string_view, NodeId>> by_name;
  std::vector<std::string_view> control_edges;
};

void Listing::Add(const Executor& executor,
                  absl::Span<const Endpoint> arguments) {
  const Plan& plan = executor.plan();
  const StepGraph& graph = plan.graph();
  const auto is_region = [](const StepNode& node) {
    return node.Is(kRegionOp);
  };
  Scope scope;
  if (std::ranges::any_of(graph.nodes, is_region)) scope.by_name.emplace();
  positions_[&plan].resize(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (is_region(graph.nodes[id])) {
      AddRegion(executor, id, scope);
    } else {
      AddNode(executor, id, scope);
    }
  }
  for (size_t i = 0; i < scope.control_edges.size(); i += 2) {
    entries_[scope.by_name->at(scope.control_edges[i + 1])]
        .control_inputs.push_back(scope.by_name->at(scope.control_edges[i]));
  }
  for (size_t i = 0; i < arguments.size(); ++i)
    entries_[PositionOf(plan, graph.feeds[i])].inputs = {arguments[i]};
}

void Listing::AddNode(const Executor& executor, NodeId id, Scope& scope) {
  const Plan& plan = executor.plan();
  const StepNode& node = plan.graph().nodes[id];
  NodeId& position = positions_[&plan][id];
  // Each region has its own copies of the constants that it reads.
  if (scope.by_name && node.kind == StepNode::Kind::kConstant) {
    const auto known = scope.by_name->find(node.name);
    if (known != scope.by_name->end() &&
        (*this)[known->second].value.bytes() == node.value.bytes()) {
      position = known->second;
      return;
    }
  }
  Entry entry{.node = &node};
  for (const Endpoint input : node.inputs)
    entry.inputs.push_back(TensorOf(plan, input));
  for (const NodeId control : node.control_inputs) {
    if (!plan.graph().nodes[control].Is(kRegionOp))
      entry.control_inputs.push_back(PositionOf(plan, control));
  }
  const size_t first_inside = entries_.size();
  for (const std::shared_ptr<const Executor>& body : executor.BodiesOf(id)) {
    const StepGraph& inner = body->plan().graph();
    Add(*body, absl::MakeConstSpan(entry.inputs)
                   .first(node.inputs.size())
                   .subspan(FirstArgument(node, inner)));
    for (const Endpoint result : inner.fetches)
      entry.inputs.push_back(TensorOf(body->plan(), result));
  }
  position = static_cast<NodeId>(entries_.size());
  for (size_t i = first_inside; i < entries_.size(); ++i) {
    if (entries_[i].owner < 0) entries_[i].owner = position;
  }
  if (scope.by_name) (*scope.by_name)[node.name] = position;
  entries_.push_back(std::move(entry));
}

void Listing::AddRegion(const Executor& executor, NodeId id, Scope& scope) {
  const Plan& plan = executor.plan();
  const StepNode& region = plan.graph().nodes[id];
  const Executor& body = *executor.BodiesOf(id)[0];
  const StepGraph& inner = body.plan().graph();
  std::vector<NodeId>& inside = positions_[&body.plan()];
  inside.resize(inner.size());
  for (size_t i = 0; i < inner.feeds.size(); ++i) {
    const Endpoint input = TensorOf(plan, region.inputs[i]);
    aliases_[{&body.plan(), {inner.feeds[i], 0}}] = input;
    inside[inner.feeds[i]] = input.node;
  }
  for (NodeId member = 0; member < inner.size(); ++member) {
    if (inner.nodes[member].kind != StepNode::Kind::kFeed)
      AddNode(body, member, scope);
  }
  for (int port = 0; port < std::ssize(inner.fetches); ++port) {
    const Endpoint output = TensorOf(body.plan(), inner.fetches[port]);
    aliases_[{&plan, {id, port}}] = output;
  }
  positions_[&plan][id] = scope.by_name->at(region.name);
  for (const std::string& name :
       region.attrs.Strings(region_attrs::kControlEdges))
    scope.control_edges.push_back(name);
}

}  // namespace stepscope
