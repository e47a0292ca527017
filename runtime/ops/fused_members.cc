#include "runtime/ops/fused_members.h"

#include "runtime/core/status_macros.h"

namespace stepscope {

void MemberWriter::Add(const OpDefinition& op, const Attrs& attrs) {
  ops_.emplace_back(op.name);
  const BoundExpression bound = op.expression->Bind(attrs);
  for (const float value : bound.attribute_values())
    constants_.push_back(value);
}

void MemberWriter::WriteTo(Attrs& attrs) const {
  attrs.Set("ops", ops_);
  attrs.Set("constants", constants_);
}

absl::StatusOr<std::vector<BoundExpression>> ReadMembers(const Attrs& attrs) {
  absl::Span<const float> constants = attrs.Floats("constants");
  std::vector<BoundExpression> members;
  for (const std::string& op : attrs.Strings("ops")) {
    BoundExpression& member = members.emplace_back();
    if (op.empty()) continue;
    ASSIGN_OR_RETURN(member, BindExpression(op, constants));
    constants.remove_prefix(member.expression->num_attributes());
  }
  return members;
}

absl::StatusOr<std::vector<FusedMember>> ReadFusedMembers(const Attrs& attrs) {
  ASSIGN_OR_RETURN(const std::vector<BoundExpression> expressions,
                   ReadMembers(attrs));
  const int64_t num_inputs = attrs.Int("N");
  absl::Span<const int64_t> operands = attrs.Ints("operands");
  std::vector<FusedMember> members;
  int num_steps = 0;
  for (const BoundExpression& bound : expressions) {
    if (bound.expression == nullptr ||
        std::ssize(operands) < bound.expression->num_inputs())
      return InvalidArgument("a fused node lacks its op or its operands");
    const int last = bound.expression->num_inputs() - 1;
    for (const int64_t operand : {operands[0], operands[last]}) {
      if (operand < 0 || operand >= num_inputs + std::ssize(members))
        return InvalidArgument("a fused node reads the unknown value ",
                               operand);
    }
    members.push_back(
        {bound,
         {static_cast<int>(operands[0]), static_cast<int>(operands[last])}});
    operands.remove_prefix(last + 1);
    num_steps += bound.expression->program().num_steps;
  }
  if (members.empty() || std::ssize(members) > kMaxFusedMembers ||
      num_inputs > kMaxFusedInputs || num_steps > kMaxFusedSteps)
    return InvalidArgument("too few or too many nodes are fused");
  return members;
}

}  // namespace stepscope
