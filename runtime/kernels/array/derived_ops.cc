// Ops that are other layout ops under another name, or with their arguments in
// another form.

#include <algorithm>
#include <numeric>

#include "runtime/kernels/array/strided_copy.h"
#include "runtime/ops/composition.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

// XLA moves a slice that would not fit back into the tensor.
absl::StatusOr<Dims> ClampedStarts(const Tensor& input, const Tensor& starts,
                                   absl::Span<const int64_t> sizes) {
  if (starts.shape() != Shape{input.rank()} ||
      std::ssize(sizes) != input.rank())
    return InvalidArgument("the slice needs a start and a size for each of ",
                           input.rank(), " axes");
  ASSIGN_OR_RETURN(Dims clamped, ToIntegers(starts));
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (sizes[axis] < 0 || sizes[axis] > input.dim(axis))
      return InvalidArgument("a slice of ", Shape(sizes), " does not fit into ",
                             input.shape());
    clamped[axis] =
        std::clamp<int64_t>(clamped[axis], 0, input.dim(axis) - sizes[axis]);
  }
  return clamped;
}

absl::Status DynamicSlice(KernelContext& context) {
  ASSIGN_OR_RETURN(const Dims sizes, ToIntegers(context.input(2)));
  ASSIGN_OR_RETURN(const Dims starts,
                   ClampedStarts(context.input(0), context.input(1), sizes));
  Composition op(context);
  return op.Return({op(
      "Slice", {context.input(0), op.Integers(starts), op.Integers(sizes)})});
}

absl::Status DynamicUpdate(KernelContext& context) {
  const Tensor& update = context.input(1);
  ASSIGN_OR_RETURN(
      const Dims starts,
      ClampedStarts(context.input(0), context.input(2), update.shape().dims()));
  const Tensor& input = context.input(0);
  ASSIGN_OR_RETURN(Tensor * output, context.ReuseInputOrAllocateOutput(
                                        {0}, 0, input.dtype(), input.shape()));
  Tensor& target = *output;
  if (target.bytes() != input.bytes())
    CopyRegion(input, Region::Whole(input.shape()), target,
               Region::Whole(input.shape()), context.resources());
  if (update.num_elements() > 0) {
    Region region = Region::Whole(target.shape());
    for (int axis = 0; axis < target.rank(); ++axis)
      region.Narrow(axis, starts[axis], update.dim(axis));
    CopyRegion(update, Region::Whole(update.shape()), target, region,
               context.resources());
  }
  return absl::OkStatus();
}

absl::Status Scatter(KernelContext& context, std::string_view scatter) {
  const Tensor& x = context.input(0);
  RETURN_IF_ERROR(CheckRank(context.input(1), 1, "the indices"));
  if (x.rank() == 0) return InvalidArgument("a scalar has no rows");
  Composition op(context);
  // As in TensorFlow, the indices wrap round.
  const Tensor rows =
      op("FloorMod", {op.Cast(context.input(1), DType::kInt64),
                      Tensor::Scalar(std::max<int64_t>(x.dim(0), 1))});
  return op.Return(
      {op(scatter, {x, op.Reshape(rows, {context.input(1).dim(0), 1}),
                    context.input(2)})});
}

absl::Status UpdateRows(KernelContext& context) {
  return Scatter(context, "TensorScatterUpdate");
}
absl::Status AddToRows(KernelContext& context) {
  return Scatter(context, "TensorScatterAdd");
}
absl::Status SubtractFromRows(KernelContext& context) {
  return Scatter(context, "TensorScatterSub");
}

absl::Status ScatterAdd(KernelContext& context, const Attrs& attrs) {
  return SetOutputs(context, Evaluate("TensorScatterAdd", attrs,
                                      InputsOf(context), context.resources()));
}

template <bool kToBatch>
absl::Status MoveBlocks(KernelContext& context, const Attrs& attrs) {
  RETURN_IF_ERROR(CheckRank(context.input(0), 4, "the input"));
  const int64_t size = attrs.Int("block_size");
  Composition op(context);
  return op.Return(
      {op(kToBatch ? "SpaceToBatchND" : "BatchToSpaceND",
          {context.input(0), op.Integers({size, size}), context.input(1)})});
}

absl::Status ReverseFlagged(KernelContext& context) {
  const Tensor& flags = context.input(1);
  if (context.input(0).rank() == 0)
    return SetOutputs(context, {{context.input(0)}});
  if (flags.shape() != Shape{context.input(0).rank()})
    return InvalidArgument("each axis needs one flag");
  Dims axes;
  for (int axis = 0; axis < flags.dim(0); ++axis) {
    if (flags.data<bool>()[axis]) axes.push_back(axis);
  }
  Composition op(context);
  return op.Return({op("ReverseV2", {context.input(0), op.Integers(axes)})});
}

absl::Status ConcatenateRows(KernelContext& context, const Attrs& attrs) {
  std::vector<Tensor> rows = InputsOf(context);
  Shape shape = attrs.ShapeOf("shape");
  if (shape.rank() == 0 || shape[0] != std::ssize(rows))
    return InvalidArgument("the shape ", shape, " does not have ", rows.size(),
                           " rows");
  Composition op(context);
  return op.Return({op.Reshape(op("Pack", rows),
                               {shape.dims().begin(), shape.dims().end()})});
}

absl::Status TileGradient(KernelContext& context) {
  const Tensor& x = context.input(0);
  if (context.input(1).shape() != Shape{x.rank()})
    return InvalidArgument("each axis needs one multiple");
  Dims split;
  Dims copies;
  for (const int32_t multiple : context.input(1).values<int32_t>()) {
    if (multiple <= 0) return InvalidArgument("the multiples must be positive");
    const int64_t size = x.dim(static_cast<int>(copies.size()));
    copies.push_back(std::ssize(split));
    split.insert(split.end(), {multiple, size / multiple});
  }
  Composition op(context);
  return op.Return({op("Sum", {op.Reshape(x, split), op.Integers(copies)})});
}

absl::Status PassOn(KernelContext& context) {
  return SetOutputs(context, InputsOf(context));
}

// Returns where each axis of `from` is in `to`.
absl::StatusOr<Dims> AxesIn(std::string_view from, std::string_view to) {
  if ((from.size() != 4 && from.size() != 5) ||
      !std::ranges::is_permutation(from, to))
    return InvalidArgument(
        "the formats must be permutations of each other, of 4 or 5 axes");
  Dims places(from.size());
  std::ranges::transform(from, places.begin(),
                         [&](char axis) { return to.find(axis); });
  return places;
}

absl::Status MapAxes(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(const Dims places, AxesIn(attrs.String("src_format"),
                                             attrs.String("dst_format")));
  const Tensor& x = context.input(0);
  ASSIGN_OR_RETURN(Dims axes, ToIntegers(x));
  for (int64_t& axis : axes)
    axis = places[(axis % std::ssize(places) + std::ssize(places)) %
                  std::ssize(places)];
  return SetOutputToIntegers(context, 0, x.dtype(), x.shape(), axes);
}

// An input with two rows fewer than the format has axes holds only the spatial
// ones.
absl::Status PermuteByFormat(KernelContext& context, const Attrs& attrs) {
  const Tensor& x = context.input(0);
  std::string from = attrs.String("src_format");
  std::string to = attrs.String("dst_format");
  RETURN_IF_ERROR(AxesIn(from, to).status());
  if (!kIndexTypes.Contains(x.dtype())) return UnsupportedDType(x.dtype());
  if (x.rank() > 0 && x.dim(0) + 2 == std::ssize(from)) {
    for (std::string* format : {&from, &to})
      std::erase_if(*format, [](char axis) {
        return axis != 'D' && axis != 'H' && axis != 'W';
      });
  }
  if (x.shape() != Shape{std::ssize(from)} &&
      x.shape() != Shape{std::ssize(from), 2})
    return InvalidArgument("the shape ", x.shape(), " does not fit the format ",
                           from);
  Dims sources(to.size());
  std::ranges::transform(to, sources.begin(),
                         [&](char axis) { return from.find(axis); });
  Composition op(context);
  return op.Return({op("Gather", {x, op.Integers(sources)})});
}

const OpRegistration kOps = {
    PureOp("XlaDynamicSlice",
           "(input: T, start_indices: Tindices, size_indices: Tindices) -> "
           "(output: T)",
           "T: type; Tindices: type", FromFunction<DynamicSlice>),
    PureOp("XlaDynamicUpdateSlice",
           "(input: T, update: T, indices: Tindices) -> (output: T)",
           "T: type; Tindices: type", FromFunction<DynamicUpdate>,
           SameShapeAsInput),
    PureOp("InplaceUpdate", "(x: T, i: int32, v: T) -> (y: T)", "T: type",
           FromFunction<UpdateRows>, SameShapeAsInput),
    PureOp("InplaceAdd", "(x: T, i: int32, v: T) -> (y: T)", "T: type",
           FromFunction<AddToRows>, SameShapeAsInput),
    PureOp("InplaceSub", "(x: T, i: int32, v: T) -> (y: T)", "T: type",
           FromFunction<SubtractFromRows>, SameShapeAsInput),
    PureOp("ScatterNdNonAliasingAdd",
           "(input: T, indices: Tindices, updates: T) -> (output: T)",
           "T: type; Tindices: type; bad_indices_policy: string = ''",
           WithAttrs<ScatterAdd>, SameShapeAsInput),
    PureOp("SpaceToBatch", "(input: T, paddings: Tpaddings) -> (output: T)",
           "T: type; Tpaddings: type = int32; block_size: int >= 2",
           WithAttrs<MoveBlocks<true>>),
    PureOp("BatchToSpace", "(input: T, crops: Tidx) -> (output: T)",
           "T: type; block_size: int >= 2; Tidx: type = int32",
           WithAttrs<MoveBlocks<false>>),
    PureOp("Reverse", "(tensor: T, dims: bool) -> (output: T)", "T: type",
           FromFunction<ReverseFlagged>, SameShapeAsInput),
    PureOp("ParallelConcat", "(values: N * T) -> (output: T)",
           "N: int >= 1; T: type; shape: shape", WithAttrs<ConcatenateRows>),
    PureOp("TileGrad", "(input: T, multiples: int32) -> (output: T)", "T: type",
           FromFunction<TileGradient>),
    StatefulOp("GuaranteeConst", "(input: T) -> (output: T)", "T: type",
               FromFunction<PassOn>, SameShapeAsInput),
    PureOp("DataFormatDimMap", "(x: T) -> (y: T)",
           "T: type = int32; src_format: string = 'NHWC'; dst_format: string = "
           "'NCHW'",
           WithAttrs<MapAxes>, SameShapeAsInput),
    PureOp("DataFormatVecPermute", "(x: T) -> (y: T)",
           "T: type = int32; src_format: string = 'NHWC'; dst_format: string = "
           "'NCHW'",
           WithAttrs<PermuteByFormat>, SameShapeAsInput),
};

}  // namespace
}  // namespace stepscope
