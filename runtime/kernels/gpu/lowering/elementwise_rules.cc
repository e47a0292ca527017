// Element-wise ops. Every op that has a scalar expression gets its rule here,
// without being named.

#include "runtime/kernels/gpu/fused_steps.h"
#include "runtime/kernels/gpu/lowering/symbolic.h"

namespace stepscope {
namespace {

// Fails unless each input broadcasts to `shape`.
absl::Status SetMapped(RuleContext& node, absl::Span<const ScalarStep> steps,
                       absl::Span<const Symbolic> inputs, const Shape& shape) {
  for (const Symbolic& input : inputs) {
    ASSIGN_OR_RETURN(const Shape both, BroadcastShapes(input.shape(), shape));
    if (both != shape)
      return InvalidArgument("the shape ", input.shape(),
                             " cannot be broadcast to ", shape);
  }
  const DType dtype = node.OutputType(0).dtype;
  return SetResult(
      node, ApplySteps(steps, inputs, dtype).As(dtype).BroadcastTo(shape));
}

// Reshapes the inputs so that they broadcast to the output's shape.
using Alignment = absl::Status (*)(const RuleContext&, const Shape&,
                                   std::vector<Symbolic>&);

absl::Status AlignByExpression(const RuleContext& node, const Shape& shape,
                               std::vector<Symbolic>& inputs) {
  const ScalarExpression& expression = *node.op().expression;
  RETURN_IF_ERROR(
      expression.CheckShapes(inputs.front().shape(), inputs.back().shape()));
  if (expression.shapes() == OperandShapes::kEqualSizes)
    inputs.back() = inputs.back().Reshaped(shape);
  return absl::OkStatus();
}

// A vector of conditions chooses whole rows.
absl::Status AlignCondition(const RuleContext& /*node*/, const Shape& shape,
                            std::vector<Symbolic>& inputs) {
  inputs[0] = inputs[0].AsColumn(shape.rank());
  return absl::OkStatus();
}

absl::Status AlignBias(const RuleContext& node, const Shape& shape,
                       std::vector<Symbolic>& inputs) {
  if (node.attrs().String("data_format") == "NCHW")
    inputs[1] = inputs[1].AsColumn(shape.rank() - 1);
  return absl::OkStatus();
}

template <Alignment kAlign>
absl::Status Expression(RuleContext& node) {
  ASSIGN_OR_RETURN(const Shape shape, OutputShapeOf(node));
  ASSIGN_OR_RETURN(std::vector<Symbolic> inputs, InputsOf(node));
  RETURN_IF_ERROR(kAlign(node, shape, inputs));
  return SetMapped(node, node.op().expression->Bind(node.attrs()).Program(),
                   inputs, shape);
}

absl::Status Fused(RuleContext& node) {
  ASSIGN_OR_RETURN(std::vector<ScalarStep> steps, FusedSteps(node.attrs()));
  // The conversion to the output's dtype rounds the last step's result.
  steps.back().rounds = false;
  ASSIGN_OR_RETURN(const Shape shape, OutputShapeOf(node));
  ASSIGN_OR_RETURN(const std::vector<Symbolic> inputs, InputsOf(node));
  return SetMapped(node, steps, inputs, shape);
}

absl::Status Cast(RuleContext& node) {
  ASSIGN_OR_RETURN(const Symbolic x, InputOf(node, 0));
  return SetResult(node, x);
}

absl::Status AddN(RuleContext& node) {
  if (node.num_inputs() == 1) return Cast(node);
  ASSIGN_OR_RETURN(Symbolic sum, WideInputOf(node, 0));
  for (int i = 1; i < node.num_inputs(); ++i) {
    ASSIGN_OR_RETURN(const Symbolic term, WideInputOf(node, i));
    RETURN_IF_ERROR(MergeShapes(sum.shape(), term.shape()).status());
    sum += term;
  }
  return SetResult(node, sum);
}

const RuleRegistration kExpressionRule(Expression<AlignByExpression>);

const RuleRegistration kRules = {
    {"_FusedElementwise", Fused},
    // These two have expressions, but do not broadcast as NumPy does.
    {"Select", Expression<AlignCondition>},
    {"BiasAdd", Expression<AlignBias>},
    {"Cast", Cast},
    {"AddN", AddN},
};

}  // namespace
}  // namespace stepscope
