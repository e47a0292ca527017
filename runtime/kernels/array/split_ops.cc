// Ops that cut a tensor into parts along an axis.

#include <utility>

#include "absl/functional/function_ref.h"
#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/strided_copy.h"

namespace stepscope {
namespace {

// Takes each part in turn, with the axis of the cut if that is known.
using PartVisitor =
    absl::FunctionRef<absl::Status(int index, int axis, const Shape& shape)>;
using Splitter = absl::Status (*)(const Operands&, int num_parts, PartVisitor);

constexpr int kUnknownAxis = -1;

absl::StatusOr<int> SplitAxis(const Operands& operands, int index,
                              const Shape& input) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> given,
                   operands.Single(index, "the axis"));
  if (!given || !input.has_rank()) return kUnknownAxis;
  return CanonicalAxis(*given, input.rank());
}

absl::Status VisitUnknownParts(const Shape& input, int num_parts,
                               PartVisitor visit) {
  ASSIGN_OR_RETURN(const Shape shape, ShapeOfRank(RankOrUnknown(input)));
  for (int i = 0; i < num_parts; ++i)
    RETURN_IF_ERROR(visit(i, kUnknownAxis, shape));
  return absl::OkStatus();
}

absl::Status SplitEvenly(const Operands& operands, int num_parts,
                         PartVisitor visit) {
  Shape shape = operands.shape(1);
  RETURN_IF_ERROR(operands.CheckScalar(0, "the axis"));
  ASSIGN_OR_RETURN(const int axis, SplitAxis(operands, 0, shape));
  if (axis == kUnknownAxis) return VisitUnknownParts(shape, num_parts, visit);
  if (shape[axis] != kUnknownDim) {
    if (shape[axis] % num_parts != 0) {
      return InvalidArgument("axis ", axis, " of the shape ", shape,
                             " does not divide into ", num_parts, " parts");
    }
    shape[axis] /= num_parts;
  }
  for (int i = 0; i < num_parts; ++i) RETURN_IF_ERROR(visit(i, axis, shape));
  return absl::OkStatus();
}

// Returns the size of the part that is given as -1: what the other sizes leave
// of `length`.
absl::StatusOr<int64_t> Remainder(const Integers& sizes, int64_t length) {
  int64_t total = 0;
  bool has_free_size = false;
  for (int64_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] >= 0) {
      ASSIGN_OR_RETURN(total, AddDims(total, sizes[i]));
    } else if (sizes[i] < -1 || std::exchange(has_free_size, true)) {
      return InvalidArgument("size ", i, " is ", sizes[i],
                             "; one may be -1, and no other may be negative");
    }
  }
  if (length == kUnknownDim) return kUnknownDim;
  if (has_free_size ? total > length : total != length) {
    return InvalidArgument("the sizes add up to ", total,
                           ", but the axis has length ", length);
  }
  return length - total;
}

absl::Status SplitBySizes(const Operands& operands, int num_parts,
                          PartVisitor visit) {
  Shape shape = operands.shape(0);
  ASSIGN_OR_RETURN(const Integers sizes,
                   operands.Vector(1, num_parts, "size_splits"));
  ASSIGN_OR_RETURN(const int axis, SplitAxis(operands, 2, shape));
  if (axis == kUnknownAxis) return VisitUnknownParts(shape, num_parts, visit);
  int64_t remainder = kUnknownDim;
  if (sizes.known()) {
    ASSIGN_OR_RETURN(remainder, Remainder(sizes, shape[axis]));
  }
  for (int i = 0; i < num_parts; ++i) {
    shape[axis] = sizes.known() && sizes[i] >= 0 ? sizes[i] : remainder;
    RETURN_IF_ERROR(visit(i, axis, shape));
  }
  return absl::OkStatus();
}

template <Splitter kSplitter>
absl::Status SplitShapes(const ShapeContext& context) {
  return kSplitter(Operands(context), static_cast<int>(context.outputs.size()),
                   [&](int index, int /*axis*/, const Shape& shape) {
                     context.outputs[index] = shape;
                     return absl::OkStatus();
                   });
}

template <Splitter kSplitter, int kValueInput>
absl::Status Split(KernelContext& context) {
  const Tensor& input = context.input(kValueInput);
  int64_t begin = 0;
  return kSplitter(Operands(context), context.num_outputs(),
                   [&](int index, int axis, const Shape& shape) {
                     Region part = Region::Whole(input.shape());
                     part.Narrow(axis, begin, shape[axis]);
                     begin += shape[axis];
                     return SetOutputToRegion(context, index, input, part,
                                              shape);
                   });
}

class UnpackKernel final : public Kernel {
 public:
  explicit UnpackKernel(const KernelSpec& spec)
      : axis_(spec.attrs.Int("axis")), num_parts_(spec.attrs.Int("num")) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    Shape shape = operands.shape(0);
    if (!shape.has_rank()) return shape;
    ASSIGN_OR_RETURN(const int axis, CanonicalAxis(axis_, shape.rank()));
    if (!DimsAgree(shape[axis], num_parts_)) {
      return InvalidArgument("axis ", axis, " of the shape ", shape,
                             " must have length ", num_parts_);
    }
    shape.Erase(axis);
    return shape;
  }

  absl::Status Run(KernelContext& context) const override {
    const Tensor& input = context.input(0);
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(Operands(context)));
    ASSIGN_OR_RETURN(const int axis, CanonicalAxis(axis_, input.rank()));
    for (int i = 0; i < num_parts_; ++i) {
      Region part = Region::Whole(input.shape());
      part.Narrow(axis, i, 1);
      RETURN_IF_ERROR(SetOutputToRegion(context, i, input, part, shape));
    }
    return absl::OkStatus();
  }

 private:
  const int64_t axis_;
  const int64_t num_parts_;
};

const OpRegistration kOps = {
    {.name = "Split",
     .signature = "(split_dim: int32, value: T) -> (output: num_split * T)",
     .attrs = "num_split: int >= 1; T: type",
     .shape = SplitShapes<SplitEvenly>,
     .cost = CopyCost,
     .cpu = FromFunction<Split<SplitEvenly, 1>>,
     .generic_over_objects = true},
    {.name = "SplitV",
     .signature = "(value: T, size_splits: Tlen, split_dim: int32) -> "
                  "(output: num_split * T)",
     .attrs = "num_split: int >= 1; T: type; Tlen: type = int64",
     .shape = SplitShapes<SplitBySizes>,
     .cost = CopyCost,
     .cpu = FromFunction<Split<SplitBySizes, 0>>,
     .generic_over_objects = true},
    {.name = "Unpack",
     .signature = "(value: T) -> (output: num * T)",
     .attrs = "num: int >= 0; T: type; axis: int = 0",
     .shape = ShapeFromKernel<UnpackKernel>,
     .cost = CopyCost,
     .cpu = Construct<UnpackKernel>,
     .generic_over_objects = true},
};

}  // namespace
}  // namespace stepscope
