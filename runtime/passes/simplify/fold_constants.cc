#include "runtime/passes/simplify/fold_constants.h"

#include <algorithm>
#include <optional>

#include "runtime/ops/evaluate.h"
#include "runtime/passes/ir/infer_shapes.h"
#include "runtime/passes/ir/known_shapes.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

class Folder {
 public:
  Folder(const PassOptions& options, const StepResources& resources,
         StepGraph& graph)
      : max_bytes_(options.max_folded_bytes),
        fold_shapes_(options.fold_shapes),
        resources_(resources),
        graph_(graph),
        readers_(graph.CountUses()),
        first_constants_(graph.size()) {}

  absl::Status Run() {
    const NodeId end = graph_.size();
    for (NodeId id = 0; id < end; ++id) {
      if (graph_.nodes[id].kind != StepNode::Kind::kKernel) continue;
      RETURN_IF_ERROR(resources_.cancellation.status());
      for (Endpoint& input : graph_.nodes[id].inputs) Redirect(input);
      InferNodeShapes(graph_, id);
      if (std::optional<std::vector<Tensor>> values =
              TryToCompute(graph_.nodes[id]))
        Replace(id, *values);
    }
    for (Endpoint& fetch : graph_.fetches) Redirect(fetch);
    // Such a node may fail, or take an element from a queue. That must not
    // depend on which shapes are known when the step is planned.
    graph_.KeepRunning(measured_);
    graph_.Compact();
    return absl::OkStatus();
  }

 private:
  // A constant has one output, so the others of a folded node are new nodes.
  void Redirect(Endpoint& tensor) const {
    if (tensor.port > 0 && first_constants_[tensor.node])
      tensor = {*first_constants_[tensor.node] + tensor.port - 1, 0};
  }

  std::optional<std::vector<Tensor>> TryToCompute(StepNode& node) {
    if (node.op->stateful || node.outputs.empty() ||
        !node.control_inputs.empty())
      return std::nullopt;
    if (const std::optional<Tensor> shape =
            fold_shapes_ ? KnownShapeValue(graph_, node, resources_)
                         : std::nullopt) {
      const NodeId read = node.inputs[0].node;
      measured_.push_back(graph_.nodes[read].Is(op_names::kShape)
                              ? graph_.nodes[read].inputs[0].node
                              : read);
      return std::vector{*shape};
    }

    std::vector<Tensor> inputs;
    int64_t input_bytes = 0;
    for (const Endpoint input : node.inputs) {
      const Tensor* constant = graph_.ConstantOf(input);
      if (constant == nullptr) return std::nullopt;
      inputs.push_back(*constant);
      input_bytes += constant->num_bytes();
    }
    const auto too_large = [&](DType dtype, const Shape& shape) {
      if (shape.num_elements() <=
          std::max(max_bytes_, input_bytes) / std::max(DTypeSize(dtype), 1))
        return false;
      node.notes.push_back(absl::StrCat(
          "not folded: its ", dtype, shape,
          " result is above max_folded_constant_in_bytes (", max_bytes_, ")"));
      return true;
    };
    for (const TensorType& output : node.outputs) {
      if (HoldsObject(output.dtype) || too_large(output.dtype, output.shape))
        return std::nullopt;
    }
    absl::StatusOr<std::vector<Tensor>> values =
        Evaluate(node.op->name, node.attrs, inputs, resources_);
    if (!values.ok()) {
      node.notes.push_back(
          absl::StrCat("not folded: ", values.status().message()));
      return std::nullopt;
    }
    for (const Tensor& value : *values) {
      if (!value.has_value() || too_large(value.dtype(), value.shape()))
        return std::nullopt;
    }
    return *std::move(values);
  }

  void Replace(NodeId id, std::vector<Tensor>& values) {
    StepNode& node = graph_.nodes[id];
    // A long chain would otherwise hold all of its intermediate values at once.
    for (const Endpoint input : node.inputs) {
      if (input.node < std::ssize(readers_) && --readers_[input.node] == 0)
        graph_.nodes[input.node].value.Reset();
    }
    node.notes.push_back(absl::StrCat("folded: this ", node.shown_op,
                                      " has the same value in every step"));
    node.removal_reason =
        absl::StrCat("this ", node.shown_op,
                     " was folded, and so was everything that read it");
    MakeConstant(node, std::move(values[0]));
    first_constants_[id] = graph_.size();
    for (size_t port = 1; port < values.size(); ++port)
      graph_.AddConstant(id, absl::StrCat("output_", port),
                         std::move(values[port]));
  }

  const int64_t max_bytes_;
  const bool fold_shapes_;
  const StepResources& resources_;
  StepGraph& graph_;
  // Both for the nodes that were there at the start.
  std::vector<int> readers_;
  std::vector<std::optional<NodeId>> first_constants_;
  // The nodes whose shapes were folded.
  std::vector<NodeId> measured_;
};

}  // namespace

absl::Status FoldConstants(const PassOptions& options,
                           const StepResources& resources, StepGraph& graph) {
  return Folder(options, resources, graph).Run();
}

}  // namespace stepscope
