#include "runtime/runner/model_info.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "runtime/formats/tensor_proto.h"
#include "runtime/graph/function.h"
#include "runtime/ops/registry.h"
#include "runtime/ops/traits_of.h"
#include "runtime/runner/default_outputs.h"

namespace stepscope {
namespace {

// A few bytes of graph can declare more than an int64 holds, so this saturates.
int64_t AddBytes(int64_t total, const TensorType& type) {
  if (!IsPlainData(type.dtype) || !type.shape.IsFullyKnown()) return total;
  int64_t bytes = 0;
  if (type.shape.num_elements() < 0 ||
      __builtin_mul_overflow(type.shape.num_elements(), DTypeSize(type.dtype),
                             &bytes) ||
      __builtin_add_overflow(total, bytes, &total)) {
    return std::numeric_limits<int64_t>::max();
  }
  return total;
}

void CountBytes(const TypedGraph& typed, proto::ModelInfo& info) {
  for (NodeId id = 0; id < typed.graph().size(); ++id) {
    const Node& node = typed.graph()[id];
    if (TraitsOf(node.op).Has(op_traits::kConstant)) {
      info.set_constant_bytes(
          AddBytes(info.constant_bytes(), typed.TypeOf({id, 0})));
    }
    const AttrValue* dtype = node.attrs.Find("dtype");
    const AttrValue* shape = node.attrs.Find("shape");
    if (!IsVariable(node) || dtype == nullptr || shape == nullptr ||
        dtype->values<DType>().empty() || shape->values<Shape>().empty()) {
      continue;
    }
    info.set_variable_bytes(
        AddBytes(info.variable_bytes(),
                 {dtype->values<DType>()[0], shape->values<Shape>()[0]}));
  }
}

void CountOps(const Graph& graph, proto::ModelInfo& info) {
  std::map<std::string_view, int64_t> counts;
  std::set<const Function*> called;
  std::vector<const Function*> pending;
  const auto call = [&](std::string_view name) {
    const Function* function = graph.FindFunction(name);
    if (function != nullptr && called.insert(function).second)
      pending.push_back(function);
    return function != nullptr;
  };
  const auto count = [&](std::string_view op, const Attrs& attrs) {
    if (!call(op)) ++counts[op];
    for (const auto& [name, value] : attrs.entries()) {
      // Those with an underscore name gradients and the like, which never run.
      if (name.starts_with('_')) continue;
      for (const auto& function : value.values<AttrValue::Function>())
        call(function.name);
    }
  };
  for (const Node& node : graph.nodes()) count(node.op, node.attrs);
  while (!pending.empty()) {
    const std::vector<FunctionNode>& body = pending.back()->body;
    pending.pop_back();
    info.set_function_nodes(info.function_nodes() + std::ssize(body));
    for (const FunctionNode& node : body) count(node.op, node.attrs);
  }

  std::vector<std::pair<std::string_view, int64_t>> uses(counts.begin(),
                                                         counts.end());
  std::ranges::stable_sort(uses, {},
                           [](const auto& use) { return -use.second; });
  for (const auto& [name, nodes] : uses) {
    const Op* op = FindOp(name);
    proto::OpUse& use = *info.add_ops();
    use.set_op(name);
    use.set_nodes(nodes);
    use.set_supported(op != nullptr && !op->is_internal());
  }
}

proto::SignatureInfo DescribeSignature(const Signature& signature,
                                       const Graph& graph) {
  const auto describe = [&](const Signature::Entry& entry) {
    return MakeTensorSpec(graph.TensorName(entry.tensor),
                          {entry.dtype, entry.shape}, entry.key);
  };
  proto::SignatureInfo info;
  info.set_name(signature.name);
  for (const Signature::Entry& input : signature.inputs)
    *info.add_inputs() = describe(input);
  for (const Signature::Entry& output : signature.outputs)
    *info.add_outputs() = describe(output);
  return info;
}

void DescribeInputsAndOutputs(const TypedGraph& typed, proto::ModelInfo& info) {
  const Graph& graph = typed.graph();
  const auto describe = [&](Endpoint tensor, const std::string& key = "") {
    return MakeTensorSpec(graph.TensorName(tensor), typed.TypeOf(tensor), key);
  };
  if (const Signature* signature = typed.model().signature()) {
    info.set_signature(signature->name);
    for (const Signature::Entry& input : signature->inputs)
      *info.add_inputs() = describe(input.tensor, input.key);
    for (const Signature::Entry& output : signature->outputs)
      *info.add_outputs() = describe(output.tensor, output.key);
  }
  if (!typed.model().signatures.empty()) return;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!NeedsFeed(graph[id])) continue;
    for (int port = 0; port < std::max(typed.NumOutputs(id), 1); ++port)
      *info.add_inputs() = describe({id, port});
  }
  for (const Endpoint output : DefaultOutputs(typed))
    *info.add_outputs() = describe(output);
}

}  // namespace

proto::ModelInfo DescribeModel(const std::string& path,
                               const TypedGraph& typed) {
  const Model& model = typed.model();
  proto::ModelInfo info;
  info.set_path(path);
  info.set_name(model.name);
  info.set_format(model.format);
  info.set_content_hash(model.content_hash);
  info.set_nodes(model.graph.size());
  info.mutable_tags()->Assign(model.tags.begin(), model.tags.end());
  info.mutable_tag_sets()->Assign(model.tag_sets.begin(), model.tag_sets.end());
  info.set_checkpoint(model.checkpoint);
  info.set_has_saver(model.has_saver);
  for (const Signature& signature : model.signatures)
    *info.add_signatures() = DescribeSignature(signature, model.graph);
  DescribeInputsAndOutputs(typed, info);
  CountBytes(typed, info);
  CountOps(model.graph, info);
  return info;
}

proto::TensorSpec MakeTensorSpec(const std::string& name,
                                 const TensorType& type,
                                 const std::string& key) {
  proto::TensorSpec spec;
  spec.set_key(key);
  spec.set_name(name);
  spec.set_dtype(DTypeToProto(type.dtype));
  ShapeToProto(type.shape, *spec.mutable_shape());
  return spec;
}

}  // namespace stepscope
