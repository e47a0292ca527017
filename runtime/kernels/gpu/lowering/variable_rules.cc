// Writing and training variables.

#include "absl/strings/str_split.h"
#include "runtime/kernels/gpu/lowering/symbolic.h"
#include "runtime/ops/portable/update_rules.h"

namespace stepscope {
namespace {

absl::Status Assign(RuleContext& node) {
  ASSIGN_OR_RETURN(const Symbolic value, InputOf(node, 1));
  return SetVariables(node, {value});
}

template <ScalarOp kOp>
absl::Status Update(RuleContext& node) {
  ASSIGN_OR_RETURN(const Symbolic value, VariableOf(node, 0));
  ASSIGN_OR_RETURN(const Symbolic update, WideInputOf(node, 1));
  RETURN_IF_ERROR(MergeShapes(value.shape(), update.shape()).status());
  return SetVariables(node, {Symbolic::Apply(kOp, {value.Widened(), update})});
}

// Runs the very code of the simple kernels, on symbolic numbers.
template <typename UpdateRule>
absl::Status Optimise(RuleContext& node) {
  constexpr int kSlots = CountWords(UpdateRule::kState);
  Symbolic gradient;
  Values<Symbolic, CountWords(UpdateRule::kOperands) - 1> scalars;
  int input = kSlots;
  int scalar = 0;
  for (const std::string_view name :
       absl::StrSplit(UpdateRule::kOperands, ' ')) {
    ASSIGN_OR_RETURN(const Symbolic operand, WideInputOf(node, input++));
    if (IsGradient(name)) {
      gradient = operand;
      continue;
    }
    RETURN_IF_ERROR(WithRank(operand.shape(), 0, name).status());
    scalars[scalar++] = operand;
  }
  Values<Symbolic, kSlots> state;
  for (int slot = 0; slot < kSlots; ++slot) {
    ASSIGN_OR_RETURN(const Symbolic value, VariableOf(node, slot));
    RETURN_IF_ERROR(MergeShapes(value.shape(), gradient.shape()).status());
    state[slot] = value.Widened();
  }
  bool flag = false;
  if constexpr (requires { UpdateRule::kFlag; }) {
    constexpr std::string_view kFlag = UpdateRule::kFlag;
    flag = node.attrs().Bool(kFlag.substr(0, kFlag.find(':')));
  }
  UpdateRule::Apply(state, gradient, scalars, flag);
  return SetVariables(node, state);
}

const RuleRegistration kRules = {
    {"Assign", Assign},
    {"AssignVariableOp", Assign},
    {"AssignAdd", Update<ScalarOp::kAdd>},
    {"AssignAddVariableOp", Update<ScalarOp::kAdd>},
    {"AssignSub", Update<ScalarOp::kSub>},
    {"AssignSubVariableOp", Update<ScalarOp::kSub>},
    {"ApplyGradientDescent", Optimise<GradientDescent>},
    {"ResourceApplyGradientDescent", Optimise<GradientDescent>},
    {"ApplyMomentum", Optimise<Momentum>},
    {"ResourceApplyMomentum", Optimise<Momentum>},
    {"ResourceApplyKerasMomentum", Optimise<KerasMomentum>},
    {"ApplyAdagrad", Optimise<Adagrad>},
    {"ResourceApplyAdagrad", Optimise<Adagrad>},
    {"ApplyAdagradV2", Optimise<AdagradV2>},
    {"ResourceApplyAdagradV2", Optimise<AdagradV2>},
    {"ApplyAdadelta", Optimise<Adadelta>},
    {"ResourceApplyAdadelta", Optimise<Adadelta>},
    {"ApplyAdam", Optimise<Adam>},
    {"ResourceApplyAdam", Optimise<Adam>},
    {"ResourceApplyAdamWithAmsgrad", Optimise<AdamWithAmsgrad>},
    {"ApplyAdaMax", Optimise<AdaMax>},
    {"ResourceApplyAdaMax", Optimise<AdaMax>},
    {"ApplyRMSProp", Optimise<RmsProp>},
    {"ResourceApplyRMSProp", Optimise<RmsProp>},
    {"ApplyCenteredRMSProp", Optimise<CenteredRmsProp>},
    {"ResourceApplyCenteredRMSProp", Optimise<CenteredRmsProp>},
};

}  // namespace
}  // namespace stepscope
