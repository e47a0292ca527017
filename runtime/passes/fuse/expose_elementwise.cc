#include "runtime/passes/fuse/expose_elementwise.h"

#include <algorithm>
#include <optional>

#include "runtime/ops/op_traits.h"
#include "runtime/ops/scalar_expression.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

// A longer sum gains little from its neighbours.
constexpr size_t kMaxTerms = 4;

bool HasKnownShapes(const StepGraph& graph, const StepNode& node) {
  return node.outputs.size() == 1 && node.control_inputs.empty() &&
         node.outputs[0].shape.num_elements() > 0 &&
         std::ranges::all_of(node.inputs, [&](Endpoint input) {
           return graph.TypeOf(input).shape.IsFullyKnown();
         });
}

void SpellAsSums(StepGraph& graph, NodeId id) {
  const StepNode& node = graph.nodes[id];
  const TensorType type = node.outputs[0];
  std::vector<Endpoint> terms = node.inputs;
  const auto is_whole = [&](Endpoint term) {
    return graph.TypeOf(term).shape == type.shape;
  };
  // An AddN of 16-bit floats rounds only once.
  const bool is_sum = node.Is(op_names::kAddN) && terms.size() >= 2 &&
                      terms.size() <= kMaxTerms &&
                      Types<float, double>().Contains(type.dtype) &&
                      std::ranges::all_of(terms, is_whole);
  const bool is_bias =
      node.Is(op_names::kBiasAdd) && kFloatTypes.Contains(type.dtype) &&
      type.shape.rank() > 1 && node.attrs.String("data_format") == "NHWC" &&
      graph.TypeOf(terms[1]).shape == Shape{type.shape.back()};
  if (!is_sum && !is_bias) return;
  const Attrs attrs = {{"T", type.dtype}};
  for (size_t i = 1; i + 1 < terms.size(); ++i)
    terms[i] = graph.AddKernel(id, absl::StrCat("sum_", i), op_names::kAdd,
                               attrs, {terms[i - 1], terms[i]}, {type});
  graph.nodes[id].op = FindOp(op_names::kAdd);
  graph.nodes[id].attrs = attrs;
  graph.nodes[id].inputs = {terms.end()[-2], terms.back()};
}

// Returns what the tensor is a broadcast of, if it is one.
std::optional<Endpoint> Unbroadcast(const StepGraph& graph, Endpoint tensor) {
  const StepNode& node = graph.nodes[tensor.node];
  if (!(node.Is(op_names::kTile) || node.Is(op_names::kBroadcastTo)) ||
      !HasKnownShapes(graph, node) ||
      graph.ConstantOf(node.inputs[1]) == nullptr)
    return std::nullopt;
  const Shape& whole = node.outputs[0].shape;
  const auto joined =
      BroadcastShapes(graph.TypeOf(node.inputs[0]).shape, whole);
  if (!joined.ok() || *joined != whole) return std::nullopt;
  return node.inputs[0];
}

// Returns what must be read in place of the node's output.
Endpoint SinkBroadcasts(StepGraph& graph, NodeId id) {
  StepNode& node = graph.nodes[id];
  if (!node.Has(op_traits::kElementwise) || node.op->expression == nullptr ||
      !node.op->expression->is_fusible())
    return {id, 0};
  Shape shape;
  for (Endpoint& input : node.inputs) {
    if (const std::optional<Endpoint> small = Unbroadcast(graph, input)) {
      graph.nodes[input.node].removal_reason =
          absl::StrCat("'", node.name, "' broadcasts as it computes");
      input = *small;
    }
    shape = BroadcastShapes(shape, graph.TypeOf(input).shape).value_or(shape);
  }
  const TensorType whole = node.outputs[0];
  if (shape == whole.shape) return {id, 0};
  node.outputs[0].shape = shape;
  node.notes.emplace_back("simplified: it computes first, and then broadcasts");
  const Endpoint dims =
      graph.AddConstant(id, "whole_shape",
                        Tensor::Vector(std::vector(whole.shape.dims().begin(),
                                                   whole.shape.dims().end())));
  return graph.AddKernel(id, "broadcast", op_names::kBroadcastTo,
                         {{"T", whole.dtype}, {"Tidx", DType::kInt64}},
                         {{id, 0}, dims}, {whole});
}

}  // namespace

void ExposeElementwise(absl::Span<const Device> devices, StepGraph& graph) {
  const auto applies = [&](NodeId id) {
    const StepNode& node = graph.nodes[id];
    return node.op != nullptr && !devices[node.placement.device].is_gpu() &&
           HasKnownShapes(graph, node) &&
           kFloatTypes.Contains(node.outputs[0].dtype);
  };
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (applies(id)) SpellAsSums(graph, id);
  }
  graph.Compact();
  Replacements replacements;
  const NodeId end = graph.size();
  for (NodeId id = 0; id < end; ++id) {
    replacements.ApplyTo(graph.nodes[id].inputs);
    if (!applies(id)) continue;
    if (const Endpoint result = SinkBroadcasts(graph, id); result.node != id)
      replacements.Add({id, 0}, result);
  }
  replacements.Finish(graph);
}

}  // namespace stepscope
