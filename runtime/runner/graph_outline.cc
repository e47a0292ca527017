#include "runtime/runner/graph_outline.h"

#include <algorithm>

#include "runtime/formats/tensor_proto.h"
#include "runtime/ops/registry.h"
#include "runtime/passes/ir/describe_tensors.h"
#include "runtime/runner/flat_graph.h"

namespace stepscope {
namespace {

// The node's own inputs, and then the results of its functions.
std::vector<Endpoint> ShownInputs(const FlatGraph& flat, NodeId id) {
  std::vector<Endpoint> inputs = flat.graph[id].inputs;
  if (const auto found = flat.results.find(id); found != flat.results.end()) {
    for (const Endpoint result : found->second)
      inputs.push_back(flat.ThroughCalls(result));
  }
  return inputs;
}

// Without a signature, every node counts as needed.
std::vector<bool> FindNeeded(const Signature* signature,
                             const FlatGraph& flat) {
  std::vector<bool> needed(flat.graph.size(), signature == nullptr);
  if (signature == nullptr) return needed;
  std::vector<NodeId> pending;
  const auto need = [&](NodeId id) {
    if (!needed[id]) pending.push_back(id);
    needed[id] = true;
  };
  for (const Signature::Entry& input : signature->inputs)
    needed[input.tensor.node] = true;
  for (const Signature::Entry& output : signature->outputs)
    need(flat.ThroughCalls(output.tensor).node);
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    for (const Endpoint input : ShownInputs(flat, id)) need(input.node);
    for (const NodeId control : flat.graph[id].control_inputs) need(control);
  }
  return needed;
}

// Where inference stops, as after an op that we lack, many graphs have the
// shapes that TensorFlow inferred when it saved them.
void AddOutputs(const Node& node, std::vector<TensorType> types,
                proto::OutlineNode& outlined) {
  if (const AttrValue* saved = node.attrs.Find("_output_shapes")) {
    const std::vector<Shape>& shapes = saved->values<Shape>();
    if (types.empty())
      types.resize(shapes.size(), {DType::kInvalid, Shape::UnknownRank()});
    for (size_t port = 0; port < std::min(types.size(), shapes.size());
         ++port) {
      if (!types[port].shape.IsFullyKnown() && shapes[port].has_rank())
        types[port].shape = shapes[port];
    }
  }
  for (const TensorType& type : types) {
    proto::TracedTensor& tensor = *outlined.add_outputs();
    tensor.set_dtype(DTypeToProto(type.dtype));
    tensor.mutable_dims()->Add(type.shape.dims().begin(),
                               type.shape.dims().end());
    tensor.set_has_unknown_rank(!type.shape.has_rank());
  }
}

proto::GraphOutline Outline(const Model& model, bool with_types) {
  const FlatGraph flat = Flatten(model.graph);
  const Graph& graph = flat.graph;
  const std::vector<bool> needed = FindNeeded(model.signature(), flat);
  std::vector<std::vector<TensorType>> types;
  if (with_types) types = DescribeTensors(graph);
  proto::GraphOutline outline;
  outline.set_cut_short(flat.cut_short || graph.size() > kMaxOutlineNodes);
  for (NodeId id = 0; id < std::min(graph.size(), kMaxOutlineNodes); ++id) {
    if (flat.is_plain_call[id]) continue;
    const Node& node = graph[id];
    proto::OutlineNode& outlined = *outline.add_nodes();
    outlined.set_name(node.name);
    outlined.set_op(node.op);
    outlined.set_device(node.device);
    for (const Endpoint input : ShownInputs(flat, id))
      outlined.add_inputs(graph.TensorName(input));
    for (const NodeId control : node.control_inputs)
      outlined.add_inputs("^" + graph[control].name);
    outlined.set_is_weight(flat.WeightOf(id).has_value());
    outlined.set_is_outside_signature(!needed[id]);
    const Op* op = FindOp(node.op);
    outlined.set_is_unsupported(op != nullptr
                                    ? op->is_internal()
                                    : graph.FindFunction(node.op) == nullptr);
    if (with_types) AddOutputs(node, std::move(types[id]), outlined);
  }
  return outline;
}

}  // namespace

proto::GraphOutline OutlineGraph(const Model& model) {
  return Outline(model, /*with_types=*/false);
}

proto::GraphOutline OutlineGraphWithTypes(const Model& model) {
  return Outline(model, /*with_types=*/true);
}

}  // namespace stepscope
