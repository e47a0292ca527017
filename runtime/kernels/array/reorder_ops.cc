// Ops that change the order of axes, or the order along them.

#include <algorithm>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/ops/evaluate.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

struct Transposition {
  Shape shape;
  // For each axis of the output, the axis of the input that it comes from.
  Dims axes;
};

absl::StatusOr<Transposition> PlanTranspose(const Operands& operands) {
  const Shape& input = operands.shape(0);
  ASSIGN_OR_RETURN(const Integers perm,
                   operands.Vector(1, RankOrUnknown(input), "perm"));
  Transposition plan;
  ASSIGN_OR_RETURN(plan.shape,
                   ShapeOfRank(std::max(RankOrUnknown(input), perm.size())));
  if (!perm.known() || !input.has_rank()) return plan;
  ASSIGN_OR_RETURN(plan.axes, DistinctAxes(perm, input.rank()));
  for (int axis = 0; axis < input.rank(); ++axis)
    plan.shape[axis] = input.dims()[plan.axes[axis]];
  return plan;
}

absl::Status TransposedShape(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const Transposition plan, PlanTranspose(Operands(context)));
  context.outputs[0] = plan.shape;
  return absl::OkStatus();
}

absl::Status SetOutputToTransposed(KernelContext& context, const Tensor& x) {
  ASSIGN_OR_RETURN(const Transposition plan, PlanTranspose(Operands(context)));
  const Region whole = Region::Whole(x.shape());
  Region region;
  for (const int64_t axis : plan.axes) region.axes.push_back(whole.axes[axis]);
  return SetOutputToRegion(context, 0, x, region, plan.shape);
}

absl::Status Transpose(KernelContext& context) {
  return SetOutputToTransposed(context, context.input(0));
}

absl::Status ConjugateTranspose(KernelContext& context) {
  if (!kComplexTypes.Contains(context.input(0).dtype()))
    return Transpose(context);
  ASSIGN_OR_RETURN(
      const std::vector<Tensor> conjugate,
      Evaluate("Conj", {}, {context.input(0)}, context.resources()));
  return SetOutputToTransposed(context, conjugate[0]);
}

absl::Status Reverse(KernelContext& context) {
  const Tensor& input = context.input(0);
  Region region = Region::Whole(input.shape());
  // As in TensorFlow, the axes are not looked at if there is nothing to move.
  if (input.rank() > 0 && input.num_elements() > 0) {
    ASSIGN_OR_RETURN(const Integers given,
                     Operands(context).Vector(1, kUnknownDim, "axis"));
    ASSIGN_OR_RETURN(const Dims axes, DistinctAxes(given, input.rank()));
    for (const int64_t axis : axes) {
      const int64_t length = region.axes[axis].size;
      region.Narrow(static_cast<int>(axis), length - 1, length, -1);
    }
  }
  return SetOutputToRegion(context, 0, input, region, input.shape());
}

const OpRegistration kOps = {
    {.name = "Transpose",
     .signature = "(x: T, perm: Tperm) -> (y: T)",
     .attrs = "T: type; Tperm: type = int32",
     .shape = TransposedShape,
     .cost = CopyCost,
     .cpu = FromFunction<Transpose>,
     .generic_over_objects = true,
     .traits = op_traits::kMovesElements},
    {.name = "ConjugateTranspose",
     .signature = "(x: T, perm: Tperm) -> (y: T)",
     .attrs = "T: type; Tperm: type = int32",
     .shape = TransposedShape,
     .cost = CopyCost,
     .cpu = FromFunction<ConjugateTranspose>},
    {.name = "ReverseV2",
     .signature = "(tensor: T, axis: Tidx) -> (output: T)",
     .attrs = "Tidx: type = int32; T: type",
     .shape = SameShapeAsInput,
     .cost = CopyCost,
     .cpu = FromFunction<Reverse>,
     .generic_over_objects = true,
     .traits = op_traits::kMovesElements},
};

}  // namespace
}  // namespace stepscope
