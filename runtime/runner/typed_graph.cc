#include "runtime/runner/typed_graph.h"

#include "absl/strings/match.h"
#include "runtime/core/nearest_name.h"
#include "runtime/core/status_macros.h"
#include "runtime/ops/traits_of.h"
#include "runtime/passes/ir/describe_tensors.h"

namespace stepscope {
namespace {

bool EndsPipeline(const Node& node) { return node.op == "IteratorGetNext"; }

std::vector<TensorType> PipelineTypes(const Node& node) {
  const AttrValue* dtypes = node.attrs.Find("output_types");
  const AttrValue* shapes = node.attrs.Find("output_shapes");
  std::vector<TensorType> types;
  if (dtypes == nullptr || shapes == nullptr) return types;
  for (const DType dtype : dtypes->values<DType>()) {
    if (types.size() == shapes->values<Shape>().size()) break;
    types.push_back({dtype, shapes->values<Shape>()[types.size()]});
  }
  return types;
}

}  // namespace

TypedGraph::TypedGraph(const Model& model)
    : model_(model),
      types_(DescribeTensors(model.graph)),
      readers_(model.graph.size()) {
  for (NodeId id = 0; id < graph().size(); ++id) {
    const Node& node = graph()[id];
    for (const Endpoint input : node.inputs) readers_[input.node].push_back(id);
    if (EndsPipeline(node)) types_[id] = PipelineTypes(node);
  }
  const auto index = [](const std::vector<Signature::Entry>& side, Keys& keys) {
    for (const Signature::Entry& entry : side) {
      keys.tensors.emplace(entry.key, entry.tensor);
      keys.entries.emplace(entry.tensor, &entry);
    }
  };
  if (const Signature* signature = model.signature()) {
    index(signature->inputs, inputs_);
    index(signature->outputs, outputs_);
  }
}

TensorType TypedGraph::TypeOf(Endpoint tensor) const {
  TensorType type = {DType::kInvalid, Shape::UnknownRank()};
  if (tensor.port < NumOutputs(tensor.node))
    type = types_[tensor.node][tensor.port];
  // Only the graph is enforced, so a signature just fills its gaps. Old ones
  // say "scalar" for "unknown".
  for (const Keys* keys : {&inputs_, &outputs_}) {
    const auto found = keys->entries.find(tensor);
    if (found == keys->entries.end()) continue;
    const Signature::Entry& declared = *found->second;
    if (type.dtype == DType::kInvalid) type.dtype = declared.dtype;
    if (!type.shape.has_rank() && declared.shape.rank() > 0 &&
        !NeedsFeed(graph()[tensor.node])) {
      type.shape = declared.shape;
    }
  }
  return type;
}

std::vector<bool> TypedGraph::Spread(NodeTest starts, NodeTest follows) const {
  std::vector<bool> marked(graph().size());
  std::vector<NodeId> pending;
  const auto mark = [&](NodeId id) {
    marked[id] = true;
    pending.push_back(id);
  };
  for (NodeId id = 0; id < graph().size(); ++id) {
    if (starts(id)) mark(id);
  }
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    for (const NodeId reader : readers_[id]) {
      if (!marked[reader] && follows(reader)) mark(reader);
    }
  }
  return marked;
}

std::vector<bool> TypedGraph::Downstream(NodeTest starts) const {
  return Spread(starts, [](NodeId) { return true; });
}

std::string TypedGraph::InputKey(Endpoint tensor) const {
  const auto found = inputs_.entries.find(tensor);
  return found != inputs_.entries.end() ? found->second->key : "";
}

std::string TypedGraph::OutputKey(Endpoint tensor) const {
  const auto found = outputs_.entries.find(tensor);
  return found != outputs_.entries.end() ? found->second->key : "";
}

absl::StatusOr<Endpoint> TypedGraph::ResolveInput(std::string_view name) const {
  return Resolve(inputs_, name);
}

absl::StatusOr<Endpoint> TypedGraph::ResolveOutput(
    std::string_view name) const {
  return Resolve(outputs_, name);
}

absl::StatusOr<Endpoint> TypedGraph::Resolve(const Keys& keys,
                                             std::string_view name) const {
  const bool is_tensor_name = absl::StrContains(name, ':') &&
                              graph().FindNode(SplitTensorName(name).first);
  const auto found = keys.tensors.find(name);
  if (found != keys.tensors.end() && !is_tensor_name) return found->second;
  absl::StatusOr<Endpoint> tensor = graph().ResolveTensor(name);
  if (tensor.ok() || keys.tensors.empty()) return tensor;
  NearestName nearest(name);
  for (const auto& [key, unused] : keys.tensors) nearest.Consider(key);
  const std::string suggestion = nearest.Suggestion();
  return NotFound(
      "the signature '", model_.signature()->name, "' has no such key",
      suggestion.empty() ? absl::StrCat(", and ", tensor.status().message())
                         : suggestion);
}

std::string TypedGraph::ShortName(Endpoint tensor) const {
  if (std::string key = InputKey(tensor); !key.empty()) return key;
  const std::string& node = graph()[tensor.node].name;
  return tensor.port == 0 && !inputs_.tensors.contains(node)
             ? node
             : graph().TensorName(tensor);
}

bool NeedsFeed(const Node& node) {
  return MustBeFed(node.op) || EndsPipeline(node);
}

const Literal* ConstantDefault(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  if (!HasDefault(node) || node.inputs.empty()) return nullptr;
  const Node& source = graph[node.inputs[0].node];
  const AttrValue* value = TraitsOf(source.op).Has(op_traits::kConstant)
                               ? source.attrs.Find("value")
                               : nullptr;
  if (value == nullptr || value->values<Literal>().empty()) return nullptr;
  return &value->values<Literal>().front();
}

bool IsVariable(const Node& node) {
  return TraitsOf(node.op).Has(op_traits::kVariable);
}

bool HasDefault(const Node& node) {
  return TraitsOf(node.op).Has(op_traits::kPlaceholder) && !MustBeFed(node.op);
}

bool PassesValueOn(const Node& node) {
  const OpTraits traits = TraitsOf(node.op);
  return node.inputs.size() == 1 && traits.Has(op_traits::kView) &&
         traits.Has(op_traits::kIdentity | op_traits::kReadsVariable);
}

}  // namespace stepscope
