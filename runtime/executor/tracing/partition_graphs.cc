#include "runtime/executor/tracing/partition_graphs.h"

#include "proto/tensorflow/config.pb.h"
#include "runtime/formats/attr_export.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

Attrs ShownAttrs(const StepNode& node, bool with_shapes) {
  Attrs attrs = node.attrs;
  if (node.kind == StepNode::Kind::kConstant)
    attrs = {{"dtype", node.value.dtype()}, {"value", Literal(node.value)}};
  if (node.kind == StepNode::Kind::kFeed)
    attrs = {{"T", node.outputs[0].dtype}};
  if (!node.fused_nodes.empty()) attrs.Set("_fused_nodes", node.fused_nodes);
  if (with_shapes) {
    std::vector<Shape> shapes;
    shapes.reserve(node.outputs.size());
    for (const TensorType& output : node.outputs)
      shapes.push_back(output.shape);
    attrs.Set("_output_shapes", std::move(shapes));
  }
  return attrs;
}

}  // namespace

void AddPartitionGraphs(const Listing& listing,
                        absl::Span<const Device> devices, bool with_shapes,
                        tensorflow::RunMetadata& metadata) {
  std::map<int, tensorflow::GraphDef> graphs;
  const auto add = [&](const StepNode& beside, std::string_view name,
                       std::string_view op,
                       const Attrs& attrs) -> tensorflow::NodeDef& {
    tensorflow::NodeDef& def = *graphs[beside.placement.device].add_node();
    def.set_name(name);
    def.set_op(op);
    def.set_device(devices[beside.placement.device].name);
    ExportNodeAttrs(attrs, /*max_tensor_bytes=*/64 << 10, def);
    return def;
  };
  for (NodeId id = 0; id < std::ssize(listing.entries()); ++id) {
    const StepNode& node = listing[id];
    tensorflow::NodeDef& def =
        add(node, node.name, node.shown_op, ShownAttrs(node, with_shapes));
    // Its one input is the _Send in another graph.
    if (node.shown_op == op_names::kReceive) continue;
    for (const std::string& input : listing.InputNames(id))
      def.add_input(input);
  }
  const StepGraph& top = listing.top().graph();
  for (int index = 0; const Endpoint fetch : top.fetches) {
    const Endpoint listed = listing.TensorOf(listing.top(), fetch);
    add(listing[listed.node], absl::StrCat("_retval_", index), "_Retval",
        {{"T", top.TypeOf(fetch).dtype}, {"index", index}})
        .add_input(listing.NameOf(listed));
    ++index;
  }
  for (auto& [device, graph] : graphs)
    *metadata.add_partition_graphs() = std::move(graph);
}

}  // namespace stepscope
