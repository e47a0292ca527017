// Sums, products, extremes and truth over a set of axes.

#include <algorithm>

#include "runtime/kernels/math/conversion.h"
#include "runtime/kernels/math/element.h"
#include "runtime/kernels/math/folds.h"
#include "runtime/kernels/math/halves.h"
#include "runtime/kernels/math/reduce.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

struct All {
  template <typename T>
  static constexpr T kIdentity = 1;
  static uint8_t Join(uint8_t x, uint8_t y) { return x & y; }
};

struct Any {
  template <typename T>
  static constexpr T kIdentity = 0;
  static uint8_t Join(uint8_t x, uint8_t y) { return x | y; }
};

template <typename T>
void DivideAll(Tensor& sums, int64_t count) {
  // The mean of nothing is NaN, or 0 where there is no NaN.
  if (std::is_integral_v<T> && count == 0) return;
  using Divisor =
      std::conditional_t<kIsComplex<T>, decltype(std::real(T{})), T>;
  for (T& sum : sums.mutable_values<T>()) sum /= static_cast<Divisor>(count);
}

struct Reduction {
  ReduceLoops loops;
  // What the loops work on.
  DType dtype = DType::kInvalid;
  // Null unless the result is a mean.
  void (*divide)(Tensor& sums, int64_t count) = nullptr;
};

class ReductionKernel final : public Kernel {
 public:
  ReductionKernel(const Reduction& reduction, bool keep_dims)
      : reduction_(reduction), keep_dims_(keep_dims) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& input = context.input(0);
    ASSIGN_OR_RETURN(const AxisSet axes,
                     ReadAxes(context.input(1), input.rank()));
    const Shape shape = ReducedShape(input.shape(), axes, keep_dims_);
    ASSIGN_OR_RETURN(const Tensor x,
                     Converted(context, input, reduction_.dtype));
    ASSIGN_OR_RETURN(Tensor y,
                     Reduce(context, reduction_.loops, x, axes, shape));
    if (reduction_.divide != nullptr && y.num_elements() != x.num_elements())
      reduction_.divide(y, x.num_elements() / y.num_elements());
    if (y.dtype() != input.dtype()) {
      ASSIGN_OR_RETURN(y, Converted(context, y, input.dtype()));
    }
    context.SetOutput(0, std::move(y));
    return absl::OkStatus();
  }

 private:
  const Reduction reduction_;
  const bool keep_dims_;
};

KernelOrError MakeKernel(const KernelSpec& spec, const Reduction& reduction) {
  return std::make_unique<ReductionKernel>(reduction,
                                           spec.attrs.Bool("keep_dims"));
}

template <typename Fold>
KernelOrError NumericKernel(const KernelSpec& spec) {
  return VisitDType(Fold::kTypes, spec.attrs.Type("T"), [&]<typename T>() {
    return MakeKernel(spec, {ReduceLoopsOf<Fold, T>(), kDTypeOf<T>});
  });
}

template <typename Fold>
KernelOrError LogicalKernel(const KernelSpec& spec) {
  return MakeKernel(spec, {ReduceLoopsOf<Fold, Stored<bool>>(), DType::kBool});
}

// Integers are summed in 64 bits, since a mean fits where its sum may not.
KernelOrError MeanKernel(const KernelSpec& spec) {
  DType dtype = spec.attrs.Type("T");
  if (kSignedTypes.Contains(dtype)) dtype = DType::kInt64;
  if (kUnsignedTypes.Contains(dtype)) dtype = DType::kUint64;
  return VisitDType(
      kWideFields + Types<int64_t, uint64_t>(), dtype, [&]<typename T>() {
        return MakeKernel(spec,
                          {ReduceLoopsOf<SumFold, T>(), dtype, DivideAll<T>});
      });
}

absl::Status ReductionShape(const ShapeContext& context) {
  const Shape& input = context.inputs[0];
  if (!input.has_rank()) return absl::OkStatus();
  const bool keep_dims = context.attrs.Bool("keep_dims");
  const int64_t num_axes = context.inputs[1].num_elements();
  if (const Tensor* listed = context.constants[1]) {
    ASSIGN_OR_RETURN(const AxisSet axes, ReadAxes(*listed, input.rank()));
    context.outputs[0] = ReducedShape(input, axes, keep_dims);
  } else if (keep_dims) {
    context.outputs[0] = Shape::UnknownDims(input.rank());
  } else if (num_axes >= 0 && num_axes <= input.rank()) {
    context.outputs[0] =
        Shape::UnknownDims(input.rank() - static_cast<int>(num_axes));
  }
  return absl::OkStatus();
}

template <KernelFactory kFactory>
constexpr OpDefinition NumericOp(std::string_view name) {
  return {.name = name,
          .signature = "(input: T, reduction_indices: Tidx) -> (output: T)",
          .attrs = "keep_dims: bool = false; T: type; Tidx: type = int32",
          .shape = ReductionShape,
          .cost = FlopsPerInput<1>,
          .cpu = WithHalves<kFactory>,
          .traits = op_traits::kReduction};
}

template <typename Fold>
constexpr OpDefinition LogicalOp(std::string_view name) {
  return OpDefinition{
      .name = name,
      .signature = "(input: bool, reduction_indices: Tidx) -> (output: bool)",
      .attrs = "keep_dims: bool = false; Tidx: type = int32",
      .shape = ReductionShape,
      .cost = FlopsPerInput<1>,
      .cpu = LogicalKernel<Fold>}
      .With(op_traits::kReduction);
}

const OpRegistration kOps = {
    NumericOp<NumericKernel<SumFold>>("Sum"),
    NumericOp<NumericKernel<ProdFold>>("Prod"),
    NumericOp<NumericKernel<MaxFold>>("Max"),
    NumericOp<NumericKernel<MinFold>>("Min"),
    NumericOp<MeanKernel>("Mean"),
    LogicalOp<All>("All"),
    LogicalOp<Any>("Any"),
};

}  // namespace
}  // namespace stepscope
