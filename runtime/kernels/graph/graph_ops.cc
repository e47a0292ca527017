// The ops that hold a graph together: constants, inputs and identities.
// Planning removes most of them; these kernels run the ones that it must leave.

#include "runtime/kernels/graph/pass_on.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

class Constant final : public Kernel {
 public:
  explicit Constant(const KernelSpec& spec)
      : literal_(spec.attrs.LiteralOf("value")) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(Tensor value,
                     literal_.ToTensor(context.resources().allocator));
    context.SetOutput(0, std::move(value));
    return absl::OkStatus();
  }

 private:
  const Literal literal_;
};

absl::Status FailUnfed(KernelContext& /*context*/) {
  return InvalidArgument("the placeholder is not fed");
}

absl::Status ConstantShape(const ShapeContext& context) {
  context.outputs[0] = context.attrs.LiteralOf("value").shape();
  return absl::OkStatus();
}

absl::Status DeclaredShape(const ShapeContext& context) {
  context.outputs[0] = context.attrs.ShapeOf("shape");
  return absl::OkStatus();
}

// Nothing holds the default value to the declared shape, so only a shape that
// both allow is certain.
absl::Status DefaultShape(const ShapeContext& context) {
  const Shape& declared = context.attrs.ShapeOf("shape");
  const Shape& given = context.inputs[0];
  if (MergeShapes(declared, given) == absl::StatusOr<Shape>(given))
    context.outputs[0] = declared;
  return absl::OkStatus();
}

constexpr OpDefinition IdentityOp(std::string_view name,
                                  std::string_view attrs = "T: type") {
  return PassOnOp(name, "(input: T) -> (output: T)", attrs);
}

constexpr OpDefinition PlaceholderOp(std::string_view name,
                                     std::string_view attrs) {
  return {.name = name,
          .signature = "() -> (output: dtype)",
          .attrs = attrs,
          .shape = DeclaredShape,
          .cost = NoCost,
          .cpu = FromFunction<FailUnfed>,
          .generic_over_objects = true,
          .traits = op_traits::kPlaceholder};
}

const OpRegistration kOps = {
    {.name = "Const",
     .signature = "() -> (output: dtype)",
     .attrs = "value: tensor; dtype: type",
     .shape = ConstantShape,
     .cost = NoCost,
     .cpu = Construct<Constant>,
     .traits = op_traits::kConstant},
    {.name = "NoOp",
     .signature = "() -> ()",
     .shape = UnknownShape,
     .cost = NoCost,
     .cpu = FromFunction<PassOn>},
    PlaceholderOp("Placeholder", "dtype: type; shape: shape = unknown"),
    PlaceholderOp("PlaceholderV2", "dtype: type; shape: shape"),
    {.name = "PlaceholderWithDefault",
     .signature = "(input: dtype) -> (output: dtype)",
     .attrs = "dtype: type; shape: shape",
     .shape = DefaultShape,
     .cost = NoCost,
     .cpu = FromFunction<PassOn>,
     .generic_over_objects = true,
     .traits =
         op_traits::kPlaceholder | op_traits::kIdentity | op_traits::kView},
    IdentityOp("Identity").With(op_traits::kIdentity | op_traits::kView),
    IdentityOp("IdentityN", "T: list(type) >= 1")
        .With(op_traits::kIdentity | op_traits::kView),
    IdentityOp("PreventGradient", "T: type; message: string = ''")
        .With(op_traits::kGradientMarker | op_traits::kView),
    IdentityOp("Snapshot").With(op_traits::kGradientMarker),
    IdentityOp("StopGradient")
        .With(op_traits::kGradientMarker | op_traits::kView),
};

}  // namespace
}  // namespace stepscope
