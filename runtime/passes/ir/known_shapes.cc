#include "runtime/passes/ir/known_shapes.h"

#include <algorithm>

#include "runtime/ops/evaluate.h"
#include "runtime/ops/op_traits.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

// The value of a Shape node, with kUnknownDim where it is open.
std::optional<Tensor> PartialShape(const StepGraph& graph,
                                   const StepNode& node) {
  if (!node.Is(op_names::kShape) || !node.control_inputs.empty())
    return std::nullopt;
  const Shape& shape = graph.TypeOf(node.inputs[0]).shape;
  if (!shape.has_rank()) return std::nullopt;
  return IntegerTensor(node.outputs[0].dtype, {shape.rank()}, shape.dims());
}

std::optional<Tensor> SliceOfShape(const StepGraph& graph, const StepNode& node,
                                   const StepResources& resources) {
  const std::optional<Tensor> dims =
      PartialShape(graph, graph.nodes[node.inputs[0].node]);
  if (!dims) return std::nullopt;
  std::vector<Tensor> inputs = {*dims};
  for (size_t i = 1; i < node.inputs.size(); ++i) {
    const Tensor* constant = graph.ConstantOf(node.inputs[i]);
    if (constant == nullptr) return std::nullopt;
    inputs.push_back(*constant);
  }
  const auto slice = Evaluate(node.op->name, node.attrs, inputs, resources);
  return slice.ok() ? std::optional(slice->front()) : std::nullopt;
}

}  // namespace

std::optional<Tensor> IntegerTensor(DType dtype, const Shape& shape,
                                    absl::Span<const int64_t> values) {
  if (dtype == DType::kInt64)
    return Tensor::Of<int64_t>(shape, {values.begin(), values.end()});
  if (dtype != DType::kInt32 || std::ranges::any_of(values, [](int64_t value) {
        return value > INT32_MAX;
      }))
    return std::nullopt;
  return Tensor::Of(shape, std::vector<int32_t>(values.begin(), values.end()));
}

std::optional<Tensor> KnownShapeValue(const StepGraph& graph,
                                      const StepNode& node,
                                      const StepResources& resources) {
  // A constant would be alive even when the input is dead.
  if (graph.has_dead_tensors || node.inputs.empty()) return std::nullopt;
  const Shape& shape = graph.TypeOf(node.inputs[0]).shape;
  std::optional<Tensor> value;
  if (node.Has(op_traits::kSelectsElements)) {
    value = SliceOfShape(graph, node, resources);
  } else if (node.Is(op_names::kSize)) {
    value = IntegerTensor(node.outputs[0].dtype, {}, {shape.num_elements()});
  } else if (node.Is(op_names::kRank) && shape.has_rank()) {
    value = Tensor::Scalar<int32_t>(shape.rank());
  } else {
    value = PartialShape(graph, node);
  }
  if (value && std::ranges::count(*ToIntegers(*value), kUnknownDim) > 0)
    return std::nullopt;
  return value;
}

}  // namespace stepscope
