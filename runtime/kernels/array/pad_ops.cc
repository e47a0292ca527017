// Ops that put a border around a tensor.

#include "absl/functional/function_ref.h"
#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

absl::StatusOr<Shape> PaddedShape(const Operands& operands) {
  const Shape& input = operands.shape(0);
  ASSIGN_OR_RETURN(const Integers paddings,
                   operands.Margins(1, RankOrUnknown(input), "the paddings"));
  if (operands.size() > 2)
    RETURN_IF_ERROR(operands.CheckScalar(2, "constant_values"));
  if (!paddings.known()) return ShapeOfRank(RankOrUnknown(input));
  if (!input.has_rank()) return ShapeOfRank(paddings.size() / 2);
  Shape shape = input;
  for (int64_t i = 0; i < paddings.size(); ++i) {
    int64_t& dim = shape[static_cast<int>(i / 2)];
    ASSIGN_OR_RETURN(dim, AddDims(dim, paddings[i]));
  }
  return shape;
}

// One side of the border, on one axis.
struct Side {
  int axis;
  bool is_before;
  // The border's part of the axis.
  int64_t begin;
  int64_t width;
};

// Copies the input to the middle of the output, then grows that by one axis at
// a time, last first. `write_side` gets the region that is written so far, but
// with the whole length of the side's axis.
absl::Status PadWith(
    KernelContext& context, const Shape& shape,
    absl::FunctionRef<void(Tensor&, Region, const Side&)> write_side) {
  const Tensor& input = context.input(0);
  if (shape == input.shape()) {
    context.SetOutput(0, input);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const Integers paddings, Operands(context).Elements(1));
  ASSIGN_OR_RETURN(Tensor * output,
                   context.AllocateOutput(0, input.dtype(), shape));
  const auto middle_up_to = [&](int end_axis) {
    Region region = Region::Whole(shape);
    for (int axis = 0; axis < end_axis; ++axis)
      region.Narrow(axis, paddings[int64_t{2} * axis], input.dim(axis));
    return region;
  };
  CopyRegion(input, Region::Whole(input.shape()), *output,
             middle_up_to(shape.rank()), context.resources());
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    const int64_t before = paddings[int64_t{2} * axis];
    const int64_t end = before + input.dim(axis);
    for (const Side& side : {Side{axis, true, 0, before},
                             Side{axis, false, end, shape[axis] - end}}) {
      if (side.width > 0) write_side(*output, middle_up_to(axis), side);
    }
  }
  return absl::OkStatus();
}

absl::Status Pad(KernelContext& context) {
  ASSIGN_OR_RETURN(const Shape shape, PaddedShape(Operands(context)));
  const Tensor* value = context.num_inputs() > 2 ? &context.input(2) : nullptr;
  return PadWith(context, shape,
                 [&](Tensor& output, Region region, const Side& side) {
                   region.Narrow(side.axis, side.begin, side.width);
                   FillRegion(value, output, region, context.resources());
                 });
}

class MirrorPadKernel final : public Kernel {
 public:
  explicit MirrorPadKernel(const KernelSpec& spec)
      : skipped_(spec.attrs.String("mode") == "REFLECT" ? 1 : 0) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    ASSIGN_OR_RETURN(Shape shape, PaddedShape(operands));
    ASSIGN_OR_RETURN(const Integers paddings, operands.Elements(1));
    const Shape& input = operands.shape(0);
    if (!paddings.known() || !input.has_rank()) return shape;
    for (int64_t i = 0; i < paddings.size(); ++i) {
      const int64_t dim = input.dims()[i / 2];
      if (dim != kUnknownDim && paddings[i] > dim - skipped_) {
        return InvalidArgument("axis ", i / 2, " of the shape ", input,
                               " is too short to mirror ", paddings[i],
                               " elements");
      }
    }
    return shape;
  }

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(Operands(context)));
    return PadWith(
        context, shape, [&](Tensor& output, Region to, const Side& side) {
          const int64_t mirrored = side.is_before
                                       ? 2 * side.width - 1 + skipped_
                                       : side.begin - 1 - skipped_;
          Region from = to;
          from.Narrow(side.axis, mirrored, side.width, -1);
          to.Narrow(side.axis, side.begin, side.width);
          CopyRegion(output, from, output, to, context.resources());
        });
  }

 private:
  // REFLECT leaves the edge itself out of the mirror image.
  const int64_t skipped_;
};

const OpRegistration kOps = {
    {.name = "Pad",
     .signature = "(input: T, paddings: Tpaddings) -> (output: T)",
     .attrs = "T: type; Tpaddings: type = int32",
     .shape = ShapeFrom<PaddedShape>,
     .cost = FlopsPerOutput<0>,
     .cpu = FromFunction<Pad>},
    {.name = "PadV2",
     .signature =
         "(input: T, paddings: Tpaddings, constant_values: T) -> (output: T)",
     .attrs = "T: type; Tpaddings: type = int32",
     .shape = ShapeFrom<PaddedShape>,
     .cost = FlopsPerOutput<0>,
     .cpu = FromFunction<Pad>},
    {.name = "MirrorPad",
     .signature = "(input: T, paddings: Tpaddings) -> (output: T)",
     .attrs =
         "T: type; Tpaddings: type = int32; mode: {'REFLECT', 'SYMMETRIC'}",
     .shape = ShapeFromKernel<MirrorPadKernel>,
     .cost = FlopsPerOutput<0>,
     .cpu = Construct<MirrorPadKernel>,
     .traits = op_traits::kMovesElements},
};

}  // namespace
}  // namespace stepscope
