// Ops that join strings: those of several tensors, or those along some axes.

#include <algorithm>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/kernels/string/text_budget.h"

namespace stepscope {
namespace {

// Sets each element of output 0 to `count` pieces with separators between.
absl::Status JoinEach(
    KernelContext& context, const Shape& shape, int64_t count,
    std::string_view separator,
    absl::FunctionRef<const std::string&(int64_t element, int64_t piece)>
        piece_of) {
  ASSIGN_OR_RETURN(Tensor * output,
                   context.AllocateOutput(0, DType::kString, shape));
  TextBudget budget(context);
  for (int64_t i = 0; i < output->num_elements(); ++i) {
    for (int64_t piece = 0; piece < count; ++piece) {
      RETURN_IF_ERROR(
          budget.Spend(separator.size() + piece_of(i, piece).size()));
      absl::StrAppend(output->mutable_data<std::string>() + i,
                      piece > 0 ? separator : "", piece_of(i, piece));
    }
  }
  return absl::OkStatus();
}

class JoinKernel final : public Kernel {
 public:
  explicit JoinKernel(const KernelSpec& spec)
      : separator_(spec.attrs.String("separator")) {}

  // A scalar goes with every element of the others.
  static absl::StatusOr<Shape> OutputShape(const Operands& operands) {
    Shape shape;
    bool is_certain = true;
    for (int i = 0; i < operands.size(); ++i) {
      const Shape& given = operands.shape(i);
      is_certain &= given.has_rank();
      if (given.rank() == 0) continue;
      ASSIGN_OR_RETURN(shape,
                       shape.rank() == 0 ? given : MergeShapes(shape, given));
    }
    return is_certain || shape.rank() > 0 ? shape : Shape::UnknownRank();
  }

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(Operands(context)));
    return JoinEach(
        context, shape, context.num_inputs(), separator_,
        [&](int64_t element, int64_t piece) -> const std::string& {
          const Tensor& input = context.input(static_cast<int>(piece));
          return input.data<std::string>()[input.rank() == 0 ? 0 : element];
        });
  }

 private:
  const std::string separator_;
};

class ReduceJoinKernel final : public Kernel {
 public:
  explicit ReduceJoinKernel(const KernelSpec& spec)
      : separator_(spec.attrs.String("separator")),
        keep_dims_(spec.attrs.Bool("keep_dims")) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    ASSIGN_OR_RETURN(const Integers listed, operands.Elements(1));
    const Shape& input = operands.shape(0);
    if (!listed.known() || !input.has_rank()) return Shape::UnknownRank();
    for (int64_t i = 0; i < listed.size(); ++i) {
      if (const auto axis = CanonicalAxis(listed[i], input.rank()); !axis.ok())
        return absl::OutOfRangeError(axis.status().message());
    }
    ASSIGN_OR_RETURN(const Dims axes, DistinctAxes(listed, input.rank()));
    Shape shape;
    for (int axis = 0; axis < input.rank(); ++axis) {
      const bool is_joined = std::ranges::count(axes, axis) > 0;
      if (!is_joined || keep_dims_) shape.Append(is_joined ? 1 : input[axis]);
    }
    return shape;
  }

  absl::Status Run(KernelContext& context) const override {
    const Tensor& input = context.input(0);
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(Operands(context)));
    const Dims axes =
        *DistinctAxes(*Operands(context).Elements(1), input.rank());
    // The axis that is listed first is joined first, and so comes last.
    const Region whole = Region::Whole(input.shape());
    Region order;
    for (int axis = 0; axis < input.rank(); ++axis) {
      if (std::ranges::count(axes, axis) == 0)
        order.axes.push_back(whole.axes[axis]);
    }
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis)
      order.axes.push_back(whole.axes[*axis]);
    ASSIGN_OR_RETURN(
        Tensor pieces,
        context.AllocateTemporary(DType::kString, {input.num_elements()}));
    CopyRegion(input, order, pieces, order.Packed(), context.resources());
    RETURN_IF_ERROR(pieces.CountText());
    const int64_t count =
        input.num_elements() / std::max<int64_t>(shape.num_elements(), 1);
    return JoinEach(
        context, shape, count, separator_,
        [&](int64_t element, int64_t piece) -> const std::string& {
          return pieces.data<std::string>()[element * count + piece];
        });
  }

 private:
  const std::string separator_;
  const bool keep_dims_;
};

const OpRegistration kOps = {
    {.name = "StringJoin",
     .signature = "(inputs: N * string) -> (output: string)",
     .attrs = "N: int >= 0; separator: string = ''",
     .shape = ShapeFrom<JoinKernel::OutputShape>,
     .cost = FlopsPerOutput<0>,
     .cpu = Construct<JoinKernel>},
    {.name = "ReduceJoin",
     .signature =
         "(inputs: string, reduction_indices: int32) -> (output: string)",
     .attrs = "keep_dims: bool = false; separator: string = ''",
     .shape = ShapeFromKernel<ReduceJoinKernel>,
     .cost = FlopsPerOutput<0>,
     .cpu = Construct<ReduceJoinKernel>},
};

}  // namespace
}  // namespace stepscope
