#include "runtime/passes/ir/step_graph.h"

#include <algorithm>
#include <utility>

#include "runtime/ops/op_traits.h"

namespace stepscope {

bool StepGraph::AnyNodeHas(OpTraits any) const {
  return std::ranges::any_of(
      nodes, [&](const StepNode& node) { return node.Has(any); });
}

const Tensor* StepGraph::ConstantOf(Endpoint tensor) const {
  const StepNode& node = nodes[tensor.node];
  return node.kind == StepNode::Kind::kConstant ? &node.value : nullptr;
}

std::vector<const Tensor*> StepGraph::ConstantInputs(
    const StepNode& node) const {
  std::vector<const Tensor*> constants;
  constants.reserve(node.inputs.size());
  for (const Endpoint input : node.inputs)
    constants.push_back(ConstantOf(input));
  return constants;
}

Endpoint StepGraph::AddConstant(NodeId owner, std::string_view role,
                                Tensor value) {
  StepNode constant{.name = absl::StrCat(nodes[owner].name, "/_", role),
                    .placement = nodes[owner].placement};
  MakeConstant(constant, std::move(value));
  nodes.push_back(std::move(constant));
  return {size() - 1, 0};
}

Endpoint StepGraph::AddKernel(NodeId owner, std::string_view role,
                              std::string_view op, Attrs attrs,
                              std::vector<Endpoint> inputs,
                              std::vector<TensorType> outputs) {
  StepNode kernel{.name = absl::StrCat(nodes[owner].name, "/_", role),
                  .shown_op = std::string(op),
                  .outputs = std::move(outputs),
                  .placement = nodes[owner].placement,
                  .op = FindOp(op),
                  .attrs = std::move(attrs),
                  .inputs = std::move(inputs)};
  nodes.push_back(std::move(kernel));
  return {size() - 1, 0};
}

Endpoint StepGraph::AddReshape(NodeId owner, std::string_view role,
                               Endpoint tensor, Shape shape) {
  const DType dtype = TypeOf(tensor).dtype;
  const Endpoint dims = AddConstant(
      owner, absl::StrCat(role, "_shape"),
      Tensor::Vector(std::vector(shape.dims().begin(), shape.dims().end())));
  return AddKernel(owner, role, "Reshape",
                   {{"T", dtype}, {"Tshape", DType::kInt64}}, {tensor, dims},
                   {{dtype, std::move(shape)}});
}

std::vector<int> StepGraph::CountUses() const {
  std::vector<int> uses(size());
  for (const StepNode& node : nodes) {
    for (const Endpoint input : node.inputs) ++uses[input.node];
    for (const NodeId control : node.control_inputs) ++uses[control];
  }
  for (const Endpoint fetch : fetches) ++uses[fetch.node];
  for (const NodeId target : targets) ++uses[target];
  return uses;
}

NodeOrder StepGraph::NeededNodes() const {
  std::vector<NodeId> roots = feeds;
  for (const Endpoint fetch : fetches) roots.push_back(fetch.node);
  roots.insert(roots.end(), targets.begin(), targets.end());
  return DependencyOrder(
      size(), roots, [&](NodeId id, std::vector<NodeId>& needed) {
        for (const Endpoint input : nodes[id].inputs)
          needed.push_back(input.node);
        needed.insert(needed.end(), nodes[id].control_inputs.begin(),
                      nodes[id].control_inputs.end());
      });
}

void StepGraph::KeepRunning(absl::Span<const NodeId> ids) {
  if (ids.empty()) return;
  std::vector<bool> is_needed(size());
  for (const NodeId id : NeededNodes().nodes) is_needed[id] = true;
  for (const NodeId id : ids) {
    if (is_needed[id] || nodes[id].kind != StepNode::Kind::kKernel) continue;
    is_needed[id] = true;
    targets.push_back(id);
  }
}

void StepGraph::Compact() {
  const std::vector<NodeId> order = NeededNodes().nodes;

  constexpr NodeId kDropped = -1;
  std::vector<NodeId> new_ids(size(), kDropped);
  std::vector<StepNode> kept;
  kept.reserve(order.size());
  for (const NodeId id : order) {
    new_ids[id] = static_cast<NodeId>(kept.size());
    StepNode& node = kept.emplace_back(std::move(nodes[id]));
    for (Endpoint& input : node.inputs) input.node = new_ids[input.node];
    for (NodeId& control : node.control_inputs) control = new_ids[control];
  }
  for (NodeId id = 0; id < size(); ++id) {
    StepNode& node = nodes[id];
    if (new_ids[id] != kDropped || node.origin == kNoOrigin) continue;
    if (node.removal_reason.empty())
      node.removal_reason = "everything that read it was folded or fused";
    removed.push_back({std::move(node.name), std::move(node.shown_op),
                       std::move(node.removal_reason)});
  }
  for (NodeId& feed : feeds) feed = new_ids[feed];
  for (Endpoint& fetch : fetches) fetch.node = new_ids[fetch.node];
  for (NodeId& target : targets) target = new_ids[target];
  nodes = std::move(kept);
}

void Replacements::ApplyTo(std::vector<Endpoint>& tensors) const {
  for (Endpoint& tensor : tensors) {
    const auto found = replacements_.find(tensor);
    if (found != replacements_.end()) tensor = found->second;
  }
}

void Replacements::Finish(StepGraph& graph) const {
  ApplyTo(graph.fetches);
  graph.Compact();
}

int FirstArgument(const StepNode& node, const StepGraph& body) {
  if (node.Has(op_traits::kOwnsCalls))
    return static_cast<int>(node.inputs.size());
  return static_cast<int>(
      std::max<int64_t>(0, std::ssize(node.inputs) - std::ssize(body.feeds)));
}

bool PassesThrough(const StepGraph& body, size_t index) {
  Endpoint tensor = body.fetches[index];
  for (const StepNode* node = &body.nodes[tensor.node];
       node->Has(op_traits::kIdentity); node = &body.nodes[tensor.node]) {
    tensor = node->inputs[tensor.port];
  }
  return tensor.node == body.feeds[index];
}

void MakeConstant(StepNode& node, Tensor value) {
  node.kind = StepNode::Kind::kConstant;
  node.shown_op = "Const";
  node.outputs = {{value.dtype(), value.shape()}};
  node.op = nullptr;
  node.attrs = {};
  node.inputs.clear();
  node.value = std::move(value);
}

}  // namespace stepscope
