// Ops that write values into part of a copy of a tensor, or of zeros.

#include "runtime/kernels/array/listed_shape.h"
#include "runtime/kernels/array/scatter.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/kernels/array/subscript.h"

namespace stepscope {
namespace {

// Output 0, with the values of input 0.
absl::StatusOr<Tensor*> WritableCopy(KernelContext& context) {
  const Tensor& input = context.input(0);
  ASSIGN_OR_RETURN(Tensor * output, context.ReuseInputOrAllocateOutput(
                                        {0}, 0, input.dtype(), input.shape()));
  const Region whole = Region::Whole(input.shape());
  if (output->bytes() != input.bytes())
    CopyRegion(input, whole, *output, whole, context.resources());
  return output;
}

absl::StatusOr<Tensor*> Zeros(KernelContext& context, DType dtype,
                              const Shape& shape) {
  ASSIGN_OR_RETURN(Tensor * output, context.AllocateOutput(0, dtype, shape));
  FillRegion(nullptr, *output, Region::Whole(shape), context.resources());
  return output;
}

enum class Start { kInput, kZeros };

template <Start kStart>
absl::StatusOr<Shape> ScatteredShape(const Operands& operands) {
  const int indices = kStart == Start::kInput ? 1 : 0;
  ASSIGN_OR_RETURN(Shape shape, kStart == Start::kInput
                                    ? operands.shape(0)
                                    : ListedShape(operands, 2));
  // Only the ops on variables read a vector as a column.
  if (const Shape& given = operands.shape(indices);
      given.has_rank() && given.rank() == 1 && given[0] > 0)
    return InvalidArgument(
        "the indices must have a row for each update, but their shape is ",
        given);
  RETURN_IF_ERROR(NdScatter::CheckShapes(shape, operands.shape(indices),
                                         operands.shape(indices + 1)));
  return shape;
}

template <Start kStart>
class Scatter final : public Kernel {
 public:
  template <Fold kFold>
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    ASSIGN_OR_RETURN(const NdScatter scatter,
                     NdScatter::Create(kFold, spec.attrs));
    return std::make_unique<Scatter>(scatter);
  }

  explicit Scatter(const NdScatter& scatter) : scatter_(scatter) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Shape shape,
                     ScatteredShape<kStart>(Operands(context)));
    if (kStart == Start::kInput) {
      ASSIGN_OR_RETURN(Tensor * output, WritableCopy(context));
      return scatter_.Apply(context, 1, *output);
    }
    ASSIGN_OR_RETURN(Tensor * output,
                     Zeros(context, context.input(1).dtype(), shape));
    return scatter_.Apply(context, 0, *output);
  }

 private:
  const NdScatter scatter_;
};

class SliceUpdate final : public Kernel {
 public:
  explicit SliceUpdate(const KernelSpec& spec) : subscript_(spec.attrs) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(Tensor * output, WritableCopy(context));
    return subscript_.Assign(context, context.input(4), *output);
  }

 private:
  const Subscript subscript_;
};

class SliceGradient final : public Kernel {
 public:
  explicit SliceGradient(const KernelSpec& spec) : subscript_(spec.attrs) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    ASSIGN_OR_RETURN(Shape whole, ListedShape(operands));
    ASSIGN_OR_RETURN(const Shape slice, subscript_.Select(whole, operands));
    if (MergeShapes(slice, operands.shape(4)).ok()) return whole;
    return InvalidArgument("dy has the shape ", operands.shape(4),
                           ", but the slice has ", slice);
  }

  absl::Status Run(KernelContext& context) const override {
    const Tensor& dy = context.input(4);
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(Operands(context)));
    ASSIGN_OR_RETURN(Tensor * output, Zeros(context, dy.dtype(), shape));
    return subscript_.Assign(context, dy, *output);
  }

 private:
  const Subscript subscript_;
};

constexpr std::string_view kScatterAttrs =
    "T: type; Tindices: type; bad_indices_policy: string = ''";

template <int kUpdates>
Cost ScatterCost(const CostContext& context) {
  return {context.inputs[kUpdates].shape.num_elements(), context.TotalBytes()};
}

template <Fold kFold>
constexpr OpDefinition TensorScatterOp(std::string_view name) {
  return {
      .name = name,
      .signature = "(tensor: T, indices: Tindices, updates: T) -> (output: T)",
      .attrs = kScatterAttrs,
      .shape = ShapeFrom<ScatteredShape<Start::kInput>>,
      .cost = ScatterCost<2>,
      .cpu = Scatter<Start::kInput>::Create<kFold>};
}

const OpRegistration kOps = {
    TensorScatterOp<Fold::kAssign>("TensorScatterUpdate"),
    TensorScatterOp<Fold::kAdd>("TensorScatterAdd"),
    TensorScatterOp<Fold::kSubtract>("TensorScatterSub"),
    TensorScatterOp<Fold::kMin>("TensorScatterMin"),
    TensorScatterOp<Fold::kMax>("TensorScatterMax"),
    {.name = "ScatterNd",
     .signature =
         "(indices: Tindices, updates: T, shape: Tindices) -> (output: T)",
     .attrs = kScatterAttrs,
     .shape = ShapeFrom<ScatteredShape<Start::kZeros>>,
     .cost = ScatterCost<1>,
     .cpu = Scatter<Start::kZeros>::Create<Fold::kAdd>},
    {.name = "TensorStridedSliceUpdate",
     .signature = "(input: T, begin: Index, end: Index, strides: Index, value: "
                  "T) -> (output: T)",
     .attrs = kSubscriptAttrs,
     .shape = SameShapeAsInput,
     .cost = CopyCost,
     .cpu = Construct<SliceUpdate>},
    {.name = "StridedSliceGrad",
     .signature = "(shape: Index, begin: Index, end: Index, strides: Index, "
                  "dy: T) -> (output: T)",
     .attrs = kSubscriptAttrs,
     .shape = ShapeFromKernel<SliceGradient>,
     .cost = FlopsPerOutput<0>,
     .cpu = Construct<SliceGradient>},
};

}  // namespace
}  // namespace stepscope
