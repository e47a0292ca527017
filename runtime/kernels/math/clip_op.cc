// ClipByValue: keeps each element between two bounds.

#include "runtime/kernels/math/expression_op.h"

namespace stepscope {
namespace {

// A NaN value stays, and a NaN bound is no bound. A complex number is clipped
// part by part.
constexpr auto kAbove = [](Number x, Number high) { return AtMost(x, high); };
constexpr auto kBelow = [](Number x, Number low) { return AtLeast(x, low); };

// In this order, the lower bound wins if the two cross.
constexpr ScalarExpression kClip =
    ExpressionOf([](Number x, Number low,
                    Number high) { return kBelow(kAbove(x, high), low); },
                 OperandShapes::kOwnRule);

absl::Status CheckBound(const Shape& values, const Shape& bound) {
  if (bound.rank() == 0 || MergeShapes(values, bound).ok())
    return absl::OkStatus();
  return InvalidArgument(
      "a bound must be a scalar or have the shape of the input ", values,
      ", but its shape is ", bound);
}

absl::Status ClipShape(const ShapeContext& context) {
  RETURN_IF_ERROR(CheckBound(context.inputs[0], context.inputs[1]));
  RETURN_IF_ERROR(CheckBound(context.inputs[0], context.inputs[2]));
  return SameShapeAsInput(context);
}

// The CPU's loops take two operands, so this applies one bound after the other.
class ClipKernel final : public Kernel {
 public:
  static KernelOrError Create(const KernelSpec& spec) {
    const DType dtype = spec.attrs.Type("T");
    ASSIGN_OR_RETURN(
        const ElementFunction above,
        ElementFunction::Create({&kExpressionOf<kAbove, kWideNumbers>}, dtype));
    ASSIGN_OR_RETURN(
        const ElementFunction below,
        ElementFunction::Create({&kExpressionOf<kBelow, kWideNumbers>}, dtype));
    return std::make_unique<ClipKernel>(above, below);
  }

  ClipKernel(const ElementFunction& above, const ElementFunction& below)
      : above_(above), below_(below) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& t = context.input(0);
    const Tensor& low = context.input(1);
    const Tensor& high = context.input(2);
    RETURN_IF_ERROR(CheckBound(t.shape(), low.shape()));
    RETURN_IF_ERROR(CheckBound(t.shape(), high.shape()));
    ASSIGN_OR_RETURN(Tensor * output, context.ReuseInputOrAllocateOutput(
                                          {0}, 0, t.dtype(), t.shape()));
    Broadcast(context.pool(), above_, t, high, *output);
    Broadcast(context.pool(), below_, *output, low, *output);
    return absl::OkStatus();
  }

 private:
  const ElementFunction above_;
  const ElementFunction below_;
};

const OpRegistration kOps = {
    {.name = "ClipByValue",
     .signature = "(t: T, clip_value_min: T, clip_value_max: T) -> (output: T)",
     .attrs = "T: type",
     .shape = ClipShape,
     .cost = FlopsPerOutput<kClip.program().num_operations()>,
     .cpu = ClipKernel::Create,
     .expression = &kClip},
};

}  // namespace
}  // namespace stepscope
