#include "runtime/passes/place/tensor_guess.h"

#include <algorithm>
#include <utility>

#include "runtime/ops/evaluate.h"
#include "runtime/ops/op_traits.h"
#include "runtime/ops/variable.h"
#include "runtime/passes/ir/infer_shapes.h"
#include "runtime/passes/ir/known_shapes.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

using Inputs = absl::Span<const TensorGuess* const>;

// Shapes, axes and sequence lengths are this short, and weights are not.
constexpr int64_t kMaxValueElements = 64;

// Above this, the products in a cost function could overflow.
constexpr int64_t kMaxExactElements = int64_t{1} << 38;

bool HasAtMost(const Shape& shape, int64_t elements) {
  return shape.Validate().ok() && shape.num_elements() >= 0 &&
         shape.num_elements() <= elements;
}

// The list ops have no useful shape functions, since a list's shape is that of
// a scalar. An old-style TensorArray is followed through its flow.
struct ListRule {
  enum Action { kReserve, kUnstack, kPut, kGet, kStack, kCount };

  std::string_view op;
  Action action;
  // The inputs that are the list, and the tensor or size that it is given.
  int list = 0;
  int operand = 0;
};

constexpr ListRule kListRules[] = {
    {"TensorListReserve", ListRule::kReserve, 0, 1},
    {"TensorListFromTensor", ListRule::kUnstack, 0, 0},
    {"TensorListSetItem", ListRule::kPut, 0, 2},
    {"TensorListPushBack", ListRule::kPut, 0, 1},
    {"TensorListGetItem", ListRule::kGet},
    {"TensorListStack", ListRule::kStack},
    {"TensorListLength", ListRule::kCount},
    {"TensorArrayV3", ListRule::kReserve, 0, 0},
    {"TensorArrayScatterV3", ListRule::kUnstack, 3, 2},
    {"TensorArrayWriteV3", ListRule::kPut, 3, 2},
    {"TensorArrayReadV3", ListRule::kGet, 2},
    {"TensorArrayGatherV3", ListRule::kStack, 2},
    {"TensorArraySizeV3", ListRule::kCount, 1}};

Shape Joined(Shape outer, const Shape& inner, int first_axis = 0) {
  if (!outer.has_rank() || !inner.has_rank() || inner.rank() < first_axis ||
      outer.rank() + inner.rank() > kMaxRank)
    return Shape::UnknownRank();
  outer.Append(inner.dims().subspan(first_axis));
  return outer;
}

TensorGuess GuessListOp(const ListRule& rule, Inputs inputs) {
  const TensorGuess& list = *inputs[rule.list];
  const TensorGuess& operand = *inputs[rule.operand];
  switch (rule.action) {
    case ListRule::kReserve:
      return {.shape = {},
              .length = std::max(
                  ToInteger(operand.value, "the size").value_or(kUnknownDim),
                  kUnknownDim)};
    case ListRule::kUnstack:
      return {
          .shape = {},
          .element = Joined({}, operand.shape, 1),
          .length = operand.shape.rank() > 0 ? operand.shape[0] : kUnknownDim};
    case ListRule::kPut:
      // A list that starts empty grows.
      return {.shape = {},
              .element = operand.shape,
              .length = list.length > 0 ? list.length : kUnknownDim};
    case ListRule::kGet:
      return {list.element};
    case ListRule::kStack:
      return {Joined({list.length}, list.element)};
    case ListRule::kCount:
      break;
  }
  if (list.length < 0 || list.length > INT32_MAX) return {Shape()};
  return {Shape(), Tensor::Scalar(static_cast<int32_t>(list.length))};
}

// Returns false if the node does more than hand its inputs on.
bool PassOn(const StepNode& node, Inputs inputs,
            std::vector<TensorGuess>& outputs) {
  if (node.Has(op_traits::kMerge)) {
    // In a loop, the later input is that of a later iteration.
    for (const TensorGuess* input : inputs) {
      if (!input->is_dead) outputs[0] = *input;
    }
    outputs[0].is_constant = false;
  } else if (node.Has(op_traits::kSwitch)) {
    std::ranges::fill(outputs, *inputs[0]);
    if (const Tensor& taken = inputs[1]->value;
        taken.dtype() == DType::kBool && taken.num_elements() == 1)
      outputs[*taken.data<bool>() ? 0 : 1].is_dead = true;
  } else if (node.Has(op_traits::kLoopCondition)) {
    // Without a value, both the loop's body and its exits are visited.
    outputs[0].shape = {};
  } else if (node.Has(op_traits::kIdentity | op_traits::kGradientMarker |
                      op_traits::kCheck | op_traits::kLoopEnter |
                      op_traits::kLoopExit | op_traits::kNextIteration)) {
    for (size_t i = 0; i < std::min(inputs.size(), outputs.size()); ++i)
      outputs[i] = *inputs[i];
  } else {
    return false;
  }
  return true;
}

// Returns false unless the node names, reads or updates a variable.
bool UseVariable(const StepNode& node, Inputs inputs,
                 std::vector<TensorGuess>& outputs) {
  if (node.Has(op_traits::kVariable)) {
    outputs[0] = {.shape = {}, .element = node.attrs.ShapeOf("shape")};
  } else if (node.Is(op_names::kReadVariable)) {
    outputs[0] = {.shape = inputs[0]->element,
                  .is_constant = inputs[0]->is_constant};
  } else if (node.Has(op_traits::kReadsVariable) && inputs.size() == 2) {
    outputs[0].shape = Joined(inputs[1]->shape, inputs[0]->element, 1);
  } else if (node.Has(op_traits::kUpdatesVariable)) {
    if (!outputs.empty() && IsReference(node.outputs[0].dtype))
      outputs[0] = *inputs[0];
  } else {
    return false;
  }
  return true;
}

// Returns false if the op's shape function refuses the inputs.
bool InferShapes(const StepNode& node, Inputs inputs,
                 std::vector<TensorGuess>& outputs) {
  absl::InlinedVector<Shape, 4> shapes;
  absl::InlinedVector<const Tensor*, 4> values;
  for (const TensorGuess* input : inputs) {
    shapes.push_back(input->shape);
    values.push_back(input->value.has_value() ? &input->value : nullptr);
  }
  std::vector<TensorType> types = node.outputs;
  if (!InferOutputShapes(*node.op, node.attrs, shapes, values, types).ok())
    return false;
  for (size_t port = 0; port < types.size(); ++port)
    outputs[port].shape = std::move(types[port].shape);
  return true;
}

void ReadShapes(const StepNode& node, Inputs inputs,
                std::vector<TensorGuess>& outputs) {
  for (size_t i = 0; i < std::min(inputs.size(), outputs.size()); ++i) {
    const Shape& shape = inputs[i]->shape;
    const auto give = [&](absl::Span<const int64_t> values) {
      if (outputs[i].shape.num_elements() != std::ssize(values)) return;
      outputs[i].value =
          IntegerTensor(node.outputs[i].dtype, outputs[i].shape, values)
              .value_or(Tensor());
    };
    if (node.Is(op_names::kRank)) {
      if (shape.has_rank()) give({shape.rank()});
    } else if (shape.num_elements() >= 0) {
      node.Is(op_names::kSize) ? give({shape.num_elements()})
                               : give(shape.dims());
    }
  }
}

void ComputeSmallValues(const StepNode& node, Inputs inputs,
                        const StepResources& resources,
                        std::vector<TensorGuess>& outputs) {
  absl::InlinedVector<Tensor, 4> values;
  for (const TensorGuess* input : inputs) {
    if (!input->value.has_value()) return;
    values.push_back(input->value);
  }
  for (size_t port = 0; port < outputs.size(); ++port) {
    if (!HasAtMost(outputs[port].shape, kMaxValueElements) ||
        !IsPlainData(node.outputs[port].dtype))
      return;
  }
  absl::StatusOr<std::vector<Tensor>> results =
      Evaluate(node.op->name, node.attrs, values, resources);
  for (size_t port = 0; results.ok() && port < outputs.size(); ++port)
    outputs[port].value = std::move((*results)[port]);
}

// Returns false if the inputs do not fit the op.
bool Compute(const StepNode& node, Inputs inputs,
             const StepResources& resources,
             std::vector<TensorGuess>& outputs) {
  const bool fits = InferShapes(node, inputs, outputs);
  if (node.op->stateful) return fits;
  if (node.Has(op_traits::kReadsOnlyShape)) {
    ReadShapes(node, inputs, outputs);
  } else if (fits) {
    ComputeSmallValues(node, inputs, resources, outputs);
  }
  const bool is_constant =
      std::ranges::all_of(inputs, &TensorGuess::is_constant);
  for (TensorGuess& output : outputs) output.is_constant = is_constant;
  return fits;
}

}  // namespace

TensorGuess TensorGuess::Of(const Tensor& tensor) {
  TensorGuess guess = {tensor.shape()};
  if (const auto* variable = dynamic_cast<const Variable*>(tensor.object())) {
    guess.element = variable->ReadShape().value_or(Shape::UnknownRank());
  } else if (IsPlainData(tensor.dtype()) && tensor.device() == nullptr &&
             tensor.num_elements() <= kMaxValueElements) {
    guess.value = tensor;
  }
  return guess;
}

NodeGuess GuessOutputs(const StepNode& node, Inputs inputs,
                       const StepResources& resources) {
  NodeGuess guess = {std::vector<TensorGuess>(node.outputs.size())};
  std::vector<TensorGuess>& outputs = guess.outputs;
  if (!node.bodies.empty() || PassOn(node, inputs, outputs)) return guess;
  if (const auto* rule =
          std::ranges::find(kListRules, node.op->name, &ListRule::op);
      rule != std::end(kListRules)) {
    outputs.back() = GuessListOp(*rule, inputs);
    return guess;
  }
  guess.is_exact =
      (UseVariable(node, inputs, outputs) ||
       Compute(node, inputs, resources, outputs)) &&
      std::ranges::all_of(inputs,
                          [](const TensorGuess* input) {
                            return HasAtMost(input->shape, kMaxExactElements);
                          }) &&
      std::ranges::all_of(outputs, [](const TensorGuess& output) {
        return HasAtMost(output.shape, kMaxExactElements);
      });
  return guess;
}

}  // namespace stepscope
