#include "daemon/runner/model_info.h"

#include <algorithm>
#include <limits>
#include <map>

#include "daemon/runner/default_outputs.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/ops/registry.h"

namespace stepscope {
namespace {

// A few bytes of graph can declare more than an int64 holds, so this saturates.
int64_t ConstantBytes(const TypedGraph& typed) {
  int64_t total = 0;
  for (NodeId id = 0; id < typed.graph().size(); ++id) {
    if (typed.graph()[id].op != "Const") continue;
    const auto [dtype, shape] = typed.TypeOf({id, 0});
    if (!IsPlainData(dtype) || !shape.IsFullyKnown()) continue;
    int64_t bytes = 0;
    if (__builtin_mul_overflow(shape.num_elements(), DTypeSize(dtype),
                               &bytes) ||
        __builtin_add_overflow(total, bytes, &total)) {
      return std::numeric_limits<int64_t>::max();
    }
  }
  return total;
}

void CountOps(const Graph& graph, proto::ModelInfo& info) {
  std::map<std::string_view, int64_t> counts;
  for (const Node& node : graph.nodes()) ++counts[node.op];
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

}  // namespace

proto::ModelInfo DescribeModel(const std::string& path, const Model& model,
                               const TypedGraph& typed) {
  const Graph& graph = model.graph;
  const auto describe = [&](Endpoint tensor) {
    return MakeTensorSpec(graph.TensorName(tensor), typed.TypeOf(tensor));
  };
  proto::ModelInfo info;
  info.set_path(path);
  info.set_format(model.format);
  info.set_content_hash(model.content_hash);
  info.set_nodes(graph.size());
  info.set_constant_bytes(ConstantBytes(typed));
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (NeedsFeed(graph[id])) *info.add_inputs() = describe({id, 0});
  }
  for (const Endpoint output : DefaultOutputs(typed))
    *info.add_outputs() = describe(output);
  CountOps(graph, info);
  return info;
}

proto::TensorSpec MakeTensorSpec(const std::string& name,
                                 const TensorType& type) {
  proto::TensorSpec spec;
  spec.set_name(name);
  spec.set_dtype(DTypeToProto(type.dtype));
  ShapeToProto(type.shape, *spec.mutable_shape());
  return spec;
}

}  // namespace stepscope
