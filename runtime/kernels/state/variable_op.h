// What the ops on variables share. Old-style (Ref) and resource variables are
// alike during a step: a resource tensor that holds a Variable. An old-style op
// passes that on as its output.

#ifndef STEPSCOPE_RUNTIME_KERNELS_STATE_VARIABLE_OP_H_
#define STEPSCOPE_RUNTIME_KERNELS_STATE_VARIABLE_OP_H_

#include "runtime/ops/op.h"
#include "runtime/ops/variable.h"

namespace stepscope {

inline DType ElementType(const Attrs& attrs) {
  return attrs.Type(attrs.Find("dtype") != nullptr ? "dtype" : "T");
}

inline absl::StatusOr<Variable*> VariableOf(const KernelContext& context) {
  return ObjectOf<Variable>(context.input(0));
}

inline absl::Status PassVariableOn(KernelContext& context) {
  if (context.num_outputs() > 0) context.SetOutput(0, context.input(0));
  return absl::OkStatus();
}

// Lets `change` write to the value of the variable that is input 0.
inline absl::Status ModifyVariable(
    KernelContext& context, DType dtype,
    absl::FunctionRef<absl::Status(Tensor&)> change) {
  ASSIGN_OR_RETURN(Variable * variable, VariableOf(context));
  RETURN_IF_ERROR(Variable::Modify(
      {variable}, dtype, context.resources().allocator,
      context.resources().device_observer,
      [&](absl::Span<Tensor> values) { return change(values[0]); }));
  return PassVariableOn(context);
}

// A variable's shape may change, so none is inferred from it.
constexpr OpDefinition VariableOp(std::string_view name,
                                  std::string_view signature,
                                  std::string_view attrs, KernelFactory cpu,
                                  CostFunction cost = NoCost) {
  return {.name = name,
          .signature = signature,
          .attrs = attrs,
          .shape = UnknownShape,
          .cost = cost,
          .cpu = cpu,
          .stateful = true};
}

// For an op whose last input is an update, which it joins to the variable.
inline Cost UpdateCost(const CostContext& context) {
  const TensorType& update = context.inputs.back();
  return {update.shape.num_elements(), 3 * update.num_bytes()};
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_STATE_VARIABLE_OP_H_
