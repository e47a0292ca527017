#include "runtime/ops/scalar_expression.h"

#include <algorithm>
#include <cmath>

#include "runtime/core/status_macros.h"
#include "runtime/ops/registry.h"

namespace stepscope {

int ScalarExpression::num_attributes() const {
  return static_cast<int>(std::ranges::find(attributes_, std::string_view()) -
                          attributes_.begin());
}

absl::Status ScalarExpression::CheckShapes(const Shape& first,
                                           const Shape& second) const {
  if ((shapes_ == OperandShapes::kEqual && first != second) ||
      (shapes_ == OperandShapes::kEqualSizes &&
       first.num_elements() != second.num_elements()))
    return InvalidArgument("the inputs must match, but have the shapes ", first,
                           " and ", second);
  return absl::OkStatus();
}

BoundExpression ScalarExpression::Bind(const Attrs& attrs) const {
  BoundExpression bound{this};
  for (int i = 0; i < num_attributes(); ++i)
    bound.attributes[i] = attrs.Float(attributes_[i]);
  return bound;
}

ScalarProgram BoundExpression::Program() const {
  ScalarProgram program = expression->program();
  for (ScalarStep& step : program.steps) {
    if (step.attribute >= 0) step.constant = attributes[step.attribute];
  }
  return program;
}

absl::StatusOr<BoundExpression> BindExpression(std::string_view op,
                                               absl::Span<const float> values) {
  const Op* found = FindOp(op);
  if (found == nullptr || found->expression == nullptr ||
      found->expression->gives_truth() || found->expression->num_inputs() > 2 ||
      found->expression->shapes() == OperandShapes::kOwnRule)
    return Unimplemented(op, " cannot be fused");
  BoundExpression bound{found->expression};
  const int count = bound.expression->num_attributes();
  if (std::ssize(values) < count)
    return InvalidArgument(op, " lacks the values of its attributes");
  std::copy_n(values.begin(), count, bound.attributes.begin());
  return bound;
}

std::optional<ClampBounds> AsClamp(const ScalarProgram& program) {
  if (program.num_inputs != 1) return std::nullopt;
  ClampBounds bounds{-INFINITY, INFINITY};
  int previous = 0;
  for (const ScalarStep& step : program) {
    const auto [x, y] = std::minmax(step.operands[0], step.operands[1]);
    if (x != previous++ || y != kImmediate || std::isnan(step.constant))
      return std::nullopt;
    if (step.op == ScalarOp::kMaximum) {
      bounds = {std::max(bounds.low, step.constant),
                std::max(bounds.high, step.constant)};
    } else if (step.op == ScalarOp::kMinimum) {
      bounds = {std::min(bounds.low, step.constant),
                std::min(bounds.high, step.constant)};
    } else {
      return std::nullopt;
    }
  }
  return bounds;
}

}  // namespace stepscope
