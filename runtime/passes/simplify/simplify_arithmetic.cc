#include "runtime/passes/simplify/simplify_arithmetic.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "runtime/ops/op_traits.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

// Whether operand `index` of a binary node is this one number, and so does not
// broadcast the other operand. The sign of a float's zero counts.
bool OperandIs(const StepGraph& graph, const StepNode& node, int index,
               double number) {
  const Tensor* constant = graph.ConstantOf(node.inputs[index]);
  if (constant == nullptr || constant->num_elements() != 1 ||
      constant->rank() > graph.TypeOf(node.inputs[1 - index]).shape.rank())
    return false;
  return VisitDType(Types<float, double, int32_t, int64_t>(), constant->dtype(),
                    [&]<typename T>() -> absl::StatusOr<bool> {
                      const T value = *constant->data<T>();
                      return value == static_cast<T>(number) &&
                             (std::is_integral_v<T> ||
                              std::signbit(value) == std::signbit(number));
                    })
      .value_or(false);
}

// The constant order of a Transpose's axes, or else nothing.
Dims PermutationOf(const StepGraph& graph, const StepNode& node) {
  const Tensor* order = node.Is(op_names::kTranspose)
                            ? graph.ConstantOf(node.inputs[1])
                            : nullptr;
  return order != nullptr && order->rank() == 1
             ? ToIntegers(*order).value_or(Dims())
             : Dims();
}

bool KeepsOrder(const Dims& permutation) {
  for (size_t axis = 0; axis < permutation.size(); ++axis) {
    if (permutation[axis] != static_cast<int64_t>(axis)) return false;
  }
  return true;
}

// An earlier tensor that the node's result always equals.
std::optional<Endpoint> EqualTensor(const StepGraph& graph,
                                    const StepNode& node) {
  const Endpoint x = node.inputs[0];
  const bool is_sum = node.Has(op_traits::kAddition);
  if (is_sum || node.Has(op_traits::kMultiplication)) {
    // Adding +0 turns -0 into +0, and so an infinity that follows into the
    // other one.
    for (const int index : {0, 1}) {
      if (OperandIs(graph, node, index, is_sum ? -0.0 : 1))
        return node.inputs[1 - index];
    }
  }
  if (node.Has(op_traits::kSubtraction) && OperandIs(graph, node, 1, 0))
    return x;
  if ((node.Has(op_traits::kDivision) || node.Is(op_names::kPow)) &&
      OperandIs(graph, node, 1, 1))
    return x;

  const StepNode& producer = graph.nodes[x.node];
  if (node.Has(op_traits::kSelfInverse) && producer.op == node.op &&
      producer.control_inputs.empty())
    return producer.inputs[0];

  const TensorType& type = graph.TypeOf(x);
  if (node.Is(op_names::kCast) && type.dtype == node.outputs[0].dtype) return x;
  if (node.Is(op_names::kReshape) &&
      graph.ConstantOf(node.inputs[1]) != nullptr &&
      type.shape.IsFullyKnown() && type.shape == node.outputs[0].shape)
    return x;
  const Dims permutation = PermutationOf(graph, node);
  if (!permutation.empty() && std::ssize(permutation) == type.shape.rank() &&
      KeepsOrder(permutation))
    return x;
  return std::nullopt;
}

void MakeCheaper(StepGraph& graph, StepNode& node) {
  if (node.Is(op_names::kPow) && OperandIs(graph, node, 1, 2)) {
    node.op = FindOp("Square");
    node.inputs.pop_back();
    node.notes.emplace_back("simplified: it runs as a Square");
  }
  if (!node.Has(op_traits::kMatMul)) return;
  for (const int index : {0, 1}) {
    StepNode& producer = graph.nodes[node.inputs[index].node];
    if (PermutationOf(graph, producer) != Dims{1, 0} ||
        !producer.control_inputs.empty())
      continue;
    const char* flag = index == 0 ? "transpose_a" : "transpose_b";
    node.attrs.Set(flag, !node.attrs.Bool(flag));
    node.inputs[index] = producer.inputs[0];
    producer.removal_reason =
        absl::StrCat("'", node.name, "' transposes as it multiplies");
  }
}

}  // namespace

void SimplifyArithmetic(StepGraph& graph) {
  Replacements replacements;
  for (NodeId id = 0; id < graph.size(); ++id) {
    StepNode& node = graph.nodes[id];
    replacements.ApplyTo(node.inputs);
    if (node.inputs.empty()) continue;
    if (const std::optional<Endpoint> equal = EqualTensor(graph, node);
        equal && node.control_inputs.empty()) {
      replacements.Add({id, 0}, *equal);
      node.removal_reason = absl::StrCat("its result is always that of '",
                                         graph.nodes[equal->node].name, "'");
    } else {
      MakeCheaper(graph, node);
    }
  }
  replacements.Finish(graph);
}

}  // namespace stepscope
