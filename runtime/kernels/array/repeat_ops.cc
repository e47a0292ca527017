// Ops that fill their output with copies of a tensor or of one value.

#include <algorithm>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/kernels/list/variant.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

absl::StatusOr<Shape> ShapeFromSizes(const Integers& sizes,
                                     std::string_view what) {
  ASSIGN_OR_RETURN(Shape shape, ShapeOfRank(sizes.size()));
  for (int axis = 0; sizes.known() && axis < shape.rank(); ++axis) {
    if (sizes[axis] < 0) {
      return InvalidArgument(what, " must not be negative, but entry ", axis,
                             " is ", sizes[axis]);
    }
    shape[axis] = sizes[axis];
  }
  return shape;
}

absl::StatusOr<Shape> TiledShape(const Operands& operands) {
  const Shape& input = operands.shape(0);
  ASSIGN_OR_RETURN(const Integers multiples,
                   operands.Vector(1, RankOrUnknown(input), "multiples"));
  if (!multiples.known() || !input.has_rank())
    return ShapeOfRank(std::max(RankOrUnknown(input), multiples.size()));
  ASSIGN_OR_RETURN(Shape shape, ShapeFromSizes(multiples, "multiples"));
  for (int axis = 0; axis < shape.rank(); ++axis) {
    ASSIGN_OR_RETURN(shape[axis], MultiplyDims(input[axis], shape[axis]));
  }
  return shape;
}

absl::Status Tile(KernelContext& context) {
  const Operands operands(context);
  ASSIGN_OR_RETURN(const Shape shape, TiledShape(operands));
  ASSIGN_OR_RETURN(const Integers multiples, operands.Elements(1));
  const Region whole = Region::Whole(operands.shape(0));
  Region region;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    region.axes.push_back({multiples[axis], 0});
    region.axes.push_back(whole.axes[axis]);
  }
  return SetOutputToRegion(context, 0, context.input(0), region, shape);
}

absl::StatusOr<Shape> BroadcastShape(const Operands& operands) {
  ASSIGN_OR_RETURN(const Integers sizes,
                   operands.Vector(1, kUnknownDim, "the shape"));
  ASSIGN_OR_RETURN(Shape shape, ShapeFromSizes(sizes, "the shape"));
  const Shape& input = operands.shape(0);
  const int added = shape.rank() - input.rank();
  bool fits = added >= 0;
  for (int axis = 0; fits && axis < input.rank(); ++axis)
    fits = input[axis] == 1 || DimsAgree(input[axis], shape[added + axis]);
  if (!fits && shape.has_rank()) {
    return InvalidArgument("the shape ", input, " cannot be broadcast to ",
                           shape);
  }
  return shape;
}

absl::Status BroadcastTo(KernelContext& context) {
  const Tensor& input = context.input(0);
  ASSIGN_OR_RETURN(const Shape shape, BroadcastShape(Operands(context)));
  const Region whole = Region::Whole(input.shape());
  const int added = shape.rank() - input.rank();
  Region region;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const bool repeats = axis < added || input.dim(axis - added) == 1;
    region.axes.push_back(
        {shape[axis], repeats ? 0 : whole.axes[axis - added].stride});
  }
  return SetOutputToRegion(context, 0, input, region, shape);
}

// Old graphs may have a scalar for the vector, and a vector for the scalar.
absl::StatusOr<Shape> FilledShape(const Operands& operands) {
  if (operands.shape(0).rank() > 1) {
    return InvalidArgument("dims must be a vector, but its shape is ",
                           operands.shape(0));
  }
  const Shape& value = operands.shape(1);
  if (value.rank() != 1 || !DimsAgree(value[0], 1))
    RETURN_IF_ERROR(operands.CheckScalar(1, "the value"));
  ASSIGN_OR_RETURN(const Integers sizes, operands.Elements(0));
  return ShapeFromSizes(sizes, "dims");
}

absl::Status Fill(KernelContext& context) {
  ASSIGN_OR_RETURN(const Shape shape, FilledShape(Operands(context)));
  return SetOutputToRegion(context, 0, context.input(1),
                           {0, {{shape.num_elements(), 0}}}, shape);
}

absl::Status FillLikeInput(KernelContext& context, const Tensor* value) {
  const Tensor& input = context.input(0);
  ASSIGN_OR_RETURN(Tensor * output, context.ReuseInputOrAllocateOutput(
                                        {0}, 0, input.dtype(), input.shape()));
  FillRegion(value, *output, Region::Whole(output->shape()),
             context.resources());
  return absl::OkStatus();
}

absl::Status ZerosLike(KernelContext& context) {
  if (HoldsObject(context.input(0).dtype())) return ZerosLikeVariant(context);
  return FillLikeInput(context, nullptr);
}

class OnesLikeKernel final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    const DType dtype = spec.attrs.Type("T");
    ASSIGN_OR_RETURN(Tensor one, Tensor::Create(dtype, {}));
    RETURN_IF_ERROR(VisitDType(kPlainTypes, dtype, [&]<typename T>() {
      *one.mutable_data<T>() = static_cast<T>(1);
      return absl::OkStatus();
    }));
    return std::make_unique<OnesLikeKernel>(std::move(one));
  }

  explicit OnesLikeKernel(Tensor one) : one_(std::move(one)) {}

  absl::Status Run(KernelContext& context) const override {
    return FillLikeInput(context, &one_);
  }

 private:
  const Tensor one_;
};

Cost WriteCost(const CostContext& context) {
  return {.bytes = context.outputs[0].num_bytes()};
}

const OpRegistration kOps = {
    {.name = "Tile",
     .signature = "(input: T, multiples: Tmultiples) -> (output: T)",
     .attrs = "T: type; Tmultiples: type = int32",
     .shape = ShapeFrom<TiledShape>,
     .cost = FlopsPerOutput<0>,
     .cpu = FromFunction<Tile>,
     .generic_over_objects = true,
     .traits = op_traits::kMovesElements},
    {.name = "BroadcastTo",
     .signature = "(input: T, shape: Tidx) -> (output: T)",
     .attrs = "T: type; Tidx: type = int32",
     .shape = ShapeFrom<BroadcastShape>,
     .cost = FlopsPerOutput<0>,
     .cpu = FromFunction<BroadcastTo>,
     .generic_over_objects = true,
     .traits = op_traits::kMovesElements},
    {.name = "Fill",
     .signature = "(dims: index_type, value: T) -> (output: T)",
     .attrs = "T: type; index_type: type = int32",
     .shape = ShapeFrom<FilledShape>,
     .cost = WriteCost,
     .cpu = FromFunction<Fill>,
     .generic_over_objects = true},
    {.name = "ZerosLike",
     .signature = "(x: T) -> (y: T)",
     .attrs = "T: type",
     .shape = SameShapeAsInput,
     .cost = WriteCost,
     .cpu = FromFunction<ZerosLike>,
     .generic_over_objects = true},
    {.name = "OnesLike",
     .signature = "(x: T) -> (y: T)",
     .attrs = "T: type",
     .shape = SameShapeAsInput,
     .cost = WriteCost,
     .cpu = OnesLikeKernel::Create},
};

}  // namespace
}  // namespace stepscope
