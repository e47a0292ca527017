// Ops that keep a range of each axis.

#include <algorithm>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/kernels/array/subscript.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

absl::StatusOr<Shape> SlicedShape(const Operands& operands) {
  const Shape& input = operands.shape(0);
  ASSIGN_OR_RETURN(const Integers begin,
                   operands.Vector(1, RankOrUnknown(input), "begin"));
  const int64_t rank = std::max(RankOrUnknown(input), begin.size());
  ASSIGN_OR_RETURN(const Integers size, operands.Vector(2, rank, "size"));
  ASSIGN_OR_RETURN(Shape shape, ShapeOfRank(std::max(rank, size.size())));
  for (int axis = 0; size.known() && axis < shape.rank(); ++axis) {
    const int64_t dim = input.has_rank() ? input[axis] : kUnknownDim;
    const int64_t start = begin.known() ? begin[axis] : 0;
    if (start < 0 || size[axis] < -1 ||
        (dim != kUnknownDim &&
         std::max<int64_t>(size[axis], 0) > dim - start)) {
      return InvalidArgument("a slice of size ", size[axis], " from ", start,
                             " does not fit axis ", axis, " of the shape ",
                             input);
    }
    if (size[axis] >= 0) {
      shape[axis] = size[axis];
    } else if (begin.known() && dim != kUnknownDim) {
      shape[axis] = dim - start;
    }
  }
  return shape;
}

absl::Status Slice(KernelContext& context) {
  const Operands operands(context);
  ASSIGN_OR_RETURN(const Shape shape, SlicedShape(operands));
  ASSIGN_OR_RETURN(const Integers begin, operands.Elements(1));
  Region region = Region::Whole(operands.shape(0));
  for (int axis = 0; axis < shape.rank(); ++axis)
    region.Narrow(axis, begin[axis], shape[axis]);
  return SetOutputToRegion(context, 0, context.input(0), region, shape);
}

class StridedSliceKernel final : public Kernel {
 public:
  explicit StridedSliceKernel(const KernelSpec& spec)
      : subscript_(spec.attrs) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    return subscript_.Select(operands.shape(0), operands);
  }

  absl::Status Run(KernelContext& context) const override {
    const Tensor& input = context.input(0);
    Region region = Region::Whole(input.shape());
    ASSIGN_OR_RETURN(
        const Shape shape,
        subscript_.Select(input.shape(), Operands(context), &region));
    return SetOutputToRegion(context, 0, input, region, shape);
  }

 private:
  const Subscript subscript_;
};

const OpRegistration kOps = {
    {.name = "Slice",
     .signature = "(input: T, begin: Index, size: Index) -> (output: T)",
     .attrs = "T: type; Index: type",
     .shape = ShapeFrom<SlicedShape>,
     .cost = CopyCost,
     .cpu = FromFunction<Slice>,
     .generic_over_objects = true,
     .traits = op_traits::kMovesElements | op_traits::kSelectsElements},
    {.name = "StridedSlice",
     .signature =
         "(input: T, begin: Index, end: Index, strides: Index) -> (output: T)",
     .attrs = kSubscriptAttrs,
     .shape = ShapeFromKernel<StridedSliceKernel>,
     .cost = CopyCost,
     .cpu = Construct<StridedSliceKernel>,
     .generic_over_objects = true,
     .traits = op_traits::kMovesElements | op_traits::kSelectsElements},
};

}  // namespace
}  // namespace stepscope
