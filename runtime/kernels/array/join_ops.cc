// Ops that join tensors along an axis.

#include <algorithm>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

// Enough to repay the set-up of one copy.
constexpr int64_t kBandBytesPerInput = 8 << 10;

// Lays `count` inputs, from `first` on, side by side along the output's `axis`.
absl::Status Join(KernelContext& context, int first, int count, int axis,
                  const Shape& shape) {
  RETURN_IF_ERROR(shape.Validate());
  for (int i = first; i < first + count; ++i) {
    if (context.input(i).num_elements() == shape.num_elements()) {
      context.SetOutput(0, context.input(i).Reshaped(shape));
      return absl::OkStatus();
    }
  }
  ASSIGN_OR_RETURN(
      Tensor * output,
      context.AllocateOutput(0, context.input(first).dtype(), shape));
  const int64_t rows = shape.Product(0, axis);
  const int64_t output_width = output->num_elements() / rows;
  const auto copy_rows = [&](int64_t begin, int64_t height) {
    int64_t corner = begin * output_width;
    for (int i = first; i < first + count; ++i) {
      const int64_t width = context.input(i).num_elements() / rows;
      CopyRegion(context.input(i),
                 {begin * width, {{height, width}, {width, 1}}}, *output,
                 {corner, {{height, output_width}, {width, 1}}},
                 context.resources());
      corner += width;
    }
  };

  // Short rows are filled a band at a time, so that the output passes through
  // the cache once and not once for each input.
  const int64_t band_bytes = kBandBytesPerInput * count;
  const int64_t band = band_bytes / (output->num_bytes() / rows);
  if (band == 0 || output->device() != nullptr) {
    copy_rows(0, rows);
    return absl::OkStatus();
  }
  context.pool().ParallelFor(
      (rows + band - 1) / band,
      static_cast<double>(band_bytes) * kCopyCyclesPerByte,
      [&](int64_t begin, int64_t end) {
        for (int64_t row = begin * band; row < end * band; row += band)
          copy_rows(row, std::min(band, rows - row));
      });
  return absl::OkStatus();
}

struct Concatenation {
  Shape shape;
  int axis = 0;
};

// The values start at input `first`; the axis is the one other input.
absl::StatusOr<Concatenation> PlanConcat(const Operands& operands, int first) {
  const int end = first + operands.size() - 1;
  ASSIGN_OR_RETURN(const std::optional<int64_t> given,
                   operands.Single(first == 0 ? end : 0, "the axis"));
  int ranked = first;
  while (ranked < end && !operands.shape(ranked).has_rank()) ++ranked;
  if (ranked == end) return Concatenation{Shape::UnknownRank()};
  const Shape& model = operands.shape(ranked);
  if (model.rank() == 0)
    return InvalidArgument("scalars cannot be concatenated; use Pack");
  Concatenation plan{Shape::UnknownDims(model.rank())};
  if (!given) return plan;
  ASSIGN_OR_RETURN(plan.axis, CanonicalAxis(*given, model.rank()));

  int64_t length = 0;
  for (int i = first; i < end; ++i) {
    const Shape& part = operands.shape(i);
    if (!part.has_rank()) {
      length = kUnknownDim;
      continue;
    }
    bool fits = part.rank() == model.rank();
    for (int axis = 0; fits && axis < part.rank(); ++axis) {
      fits = axis == plan.axis || DimsAgree(part[axis], plan.shape[axis]);
      plan.shape[axis] = std::max(plan.shape[axis], part[axis]);
    }
    if (!fits) {
      return InvalidArgument("the shapes ", model, " and ", part,
                             " may differ only on axis ", plan.axis);
    }
    ASSIGN_OR_RETURN(length, AddDims(length, part[plan.axis]));
  }
  plan.shape[plan.axis] = length;
  return plan;
}

template <int kFirstValue>
absl::Status ConcatShape(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const Concatenation plan,
                   PlanConcat(Operands(context), kFirstValue));
  context.outputs[0] = plan.shape;
  return absl::OkStatus();
}

template <int kFirstValue>
absl::Status Concat(KernelContext& context) {
  ASSIGN_OR_RETURN(const Concatenation plan,
                   PlanConcat(Operands(context), kFirstValue));
  return Join(context, kFirstValue, context.num_inputs() - 1, plan.axis,
              plan.shape);
}

class PackKernel final : public Kernel {
 public:
  explicit PackKernel(const KernelSpec& spec) : axis_(spec.attrs.Int("axis")) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    Shape shape = operands.shape(0);
    for (int i = 1; i < operands.size(); ++i) {
      ASSIGN_OR_RETURN(shape, MergeShapes(shape, operands.shape(i)));
    }
    if (!shape.has_rank()) return shape;
    ASSIGN_OR_RETURN(const int axis, CanonicalAxis(axis_, shape.rank() + 1));
    shape.Insert(axis, operands.size());
    return shape;
  }

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(Operands(context)));
    ASSIGN_OR_RETURN(const int axis, CanonicalAxis(axis_, shape.rank()));
    return Join(context, 0, context.num_inputs(), axis, shape);
  }

 private:
  const int64_t axis_;
};

const OpRegistration kOps = {
    {.name = "ConcatV2",
     .signature = "(values: N * T, axis: Tidx) -> (output: T)",
     .attrs = "N: int >= 2; T: type; Tidx: type = int32",
     .shape = ConcatShape<0>,
     .cost = CopyCost,
     .cpu = FromFunction<Concat<0>>,
     .generic_over_objects = true,
     .traits = op_traits::kMovesElements},
    {.name = "Concat",
     .signature = "(concat_dim: int32, values: N * T) -> (output: T)",
     .attrs = "N: int >= 2; T: type",
     .shape = ConcatShape<1>,
     .cost = CopyCost,
     .cpu = FromFunction<Concat<1>>,
     .generic_over_objects = true},
    {.name = "Pack",
     .signature = "(values: N * T) -> (output: T)",
     .attrs = "N: int >= 1; T: type; axis: int = 0",
     .shape = ShapeFromKernel<PackKernel>,
     .cost = CopyCost,
     .cpu = Construct<PackKernel>,
     .generic_over_objects = true,
     .traits = op_traits::kViewOfSoleInput | op_traits::kMovesElements},
};

}  // namespace
}  // namespace stepscope
