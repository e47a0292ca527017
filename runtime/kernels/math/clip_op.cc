// ClipByValue: keeps each element between two bounds.

#include <algorithm>

#include "runtime/kernels/math/elementwise.h"

namespace stepscope {
namespace {

// In both, a NaN value stays and a NaN bound is no bound. A complex number is
// clipped part by part.

struct ClipAbove {
  static constexpr auto kTypes = kWideNumbers;
  static constexpr auto kFloatLoop = &FloatBinaryLoops::clip_above;
  template <typename T>
  static T Apply(T x, T bound) {
    if constexpr (kIsComplex<T>) {
      return {Apply(x.real(), bound.real()), Apply(x.imag(), bound.imag())};
    } else {
      return std::min(x, bound);
    }
  }
};

struct ClipBelow {
  static constexpr auto kTypes = kWideNumbers;
  static constexpr auto kFloatLoop = &FloatBinaryLoops::clip_below;
  template <typename T>
  static T Apply(T x, T bound) {
    if constexpr (kIsComplex<T>) {
      return {Apply(x.real(), bound.real()), Apply(x.imag(), bound.imag())};
    } else {
      return std::max(x, bound);
    }
  }
};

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

class ClipKernel final : public Kernel {
 public:
  static KernelOrError Create(const KernelSpec& spec) {
    const DType dtype = spec.attrs.Type("T");
    ASSIGN_OR_RETURN(const BinaryFunction above,
                     FindBinaryFunction<ClipAbove>(dtype));
    ASSIGN_OR_RETURN(const BinaryFunction below,
                     FindBinaryFunction<ClipBelow>(dtype));
    return std::make_unique<ClipKernel>(above, below);
  }

  ClipKernel(const BinaryFunction& above, const BinaryFunction& below)
      : above_(above), below_(below) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& t = context.input(0);
    const Tensor& low = context.input(1);
    const Tensor& high = context.input(2);
    RETURN_IF_ERROR(CheckBound(t.shape(), low.shape()));
    RETURN_IF_ERROR(CheckBound(t.shape(), high.shape()));
    ASSIGN_OR_RETURN(Tensor * output, context.ReuseInputOrAllocateOutput(
                                          {0}, 0, t.dtype(), t.shape()));
    // In this order, the lower bound wins if the two cross.
    Broadcast(context.pool(), above_, t, high, *output);
    Broadcast(context.pool(), below_, *output, low, *output);
    return absl::OkStatus();
  }

 private:
  const BinaryFunction above_;
  const BinaryFunction below_;
};

const OpRegistration kOps = {
    {.name = "ClipByValue",
     .signature = "(t: T, clip_value_min: T, clip_value_max: T) -> (output: T)",
     .attrs = "T: type",
     .shape = ClipShape,
     .cost = FlopsPerOutput<2>,
     .cpu = WithHalves<ClipKernel::Create>},
};

}  // namespace
}  // namespace stepscope
