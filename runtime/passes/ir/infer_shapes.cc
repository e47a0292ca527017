#include "runtime/passes/ir/infer_shapes.h"

namespace stepscope {

absl::Status InferOutputShapes(const Op& op, const Attrs& attrs,
                               absl::Span<const Shape> inputs,
                               absl::Span<const Tensor* const> constants,
                               std::vector<TensorType>& outputs) {
  std::vector<Shape> shapes(outputs.size(), Shape::UnknownRank());
  RETURN_IF_ERROR(op.shape({attrs, inputs, constants, absl::MakeSpan(shapes)}));
  for (size_t port = 0; port < outputs.size(); ++port) {
    // The kernel will refuse it; until then, ranks must not grow from node to
    // node.
    outputs[port].shape = shapes[port].rank() <= kMaxRank
                              ? std::move(shapes[port])
                              : Shape::UnknownRank();
  }
  return absl::OkStatus();
}

void InferNodeShapes(StepGraph& graph, NodeId id) {
  StepNode& node = graph.nodes[id];
  std::vector<Shape> inputs;
  inputs.reserve(node.inputs.size());
  for (const Endpoint input : node.inputs)
    inputs.push_back(graph.TypeOf(input).shape);
  InferOutputShapes(*node.op, node.attrs, inputs, graph.ConstantInputs(node),
                    node.outputs)
      .IgnoreError();
}

void InferShapes(StepGraph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph.nodes[id].kind == StepNode::Kind::kKernel)
      InferNodeShapes(graph, id);
  }
}

}  // namespace stepscope
