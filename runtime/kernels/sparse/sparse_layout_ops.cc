// Ops that join, cut and fill sparse tensors.

#include <algorithm>

#include "runtime/kernels/sparse/sparse_tensor.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

absl::Status Concatenate(KernelContext& context, const Attrs& attrs) {
  const int count = context.num_inputs() / 3;
  std::vector<int64_t> indices;
  std::vector<Tensor> values;
  Dims shape;
  for (int i = 0; i < count; ++i) {
    ASSIGN_OR_RETURN(SparseTensor part, SparseTensor::At(context, i, count));
    ASSIGN_OR_RETURN(const int axis,
                     CanonicalAxis(attrs.Int("concat_dim"), part.rank()));
    RETURN_IF_ERROR(part.CheckBounds());
    const int64_t size = std::exchange(
        part.shape[axis], axis < std::ssize(shape) ? shape[axis] : 0);
    if (i == 0) shape = part.shape;
    if (part.shape != shape || size > INT64_MAX - shape[axis])
      return InvalidArgument("the shapes of inputs 0 and ", i,
                             " may differ only on axis ", axis);
    for (int64_t entry = 0; entry < part.size(); ++entry) {
      indices.insert(indices.end(), part[entry].begin(), part[entry].end());
      indices[indices.size() - part.rank() + axis] += shape[axis];
    }
    shape[axis] += size;
    values.push_back(part.values);
  }
  values.push_back(Tensor::Scalar(0));
  Composition op(context);
  const SparseTensor joined = {
      op.Reshape(op.Integers(indices),
                 {std::ssize(indices) / std::ssize(shape), std::ssize(shape)}),
      op("ConcatV2", values), shape};
  RETURN_IF_ERROR(op.status());
  const std::vector<int64_t> order = joined.Sorted();
  for (auto out = indices.begin(); const int64_t entry : order)
    out = std::ranges::copy(joined[entry], out).out;
  return SetSparseOutputs(context, std::move(indices),
                          PickRows(context, joined.values, order), shape);
}

absl::Status SetOutputsToSlice(KernelContext& context,
                               const SparseTensor& input, const Dims& start,
                               Dims size, int first, int stride) {
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (start[axis] < 0 || size[axis] < 0)
      return InvalidArgument("a slice's start and size must not be negative");
    size[axis] =
        std::clamp<int64_t>(input.shape[axis] - start[axis], 0, size[axis]);
  }
  std::vector<int64_t> indices;
  std::vector<int64_t> kept;
  for (int64_t entry = 0; entry < input.size(); ++entry) {
    const Coordinates at = input[entry];
    int axis = 0;
    while (axis < input.rank() && at[axis] >= start[axis] &&
           at[axis] - start[axis] < size[axis])
      ++axis;
    if (axis < input.rank()) continue;
    kept.push_back(entry);
    std::ranges::transform(at, start, std::back_inserter(indices),
                           std::minus());
  }
  return SetSparseOutputs(context, std::move(indices),
                          PickRows(context, input.values, kept), size, first,
                          stride);
}

absl::Status Slice(KernelContext& context) {
  ASSIGN_OR_RETURN(const SparseTensor input, SparseTensor::At(context, 0));
  if (const Shape vector = {input.rank()};
      context.input(3).shape() != vector || context.input(4).shape() != vector)
    return InvalidArgument("the start and the size must have the shape ",
                           vector);
  return SetOutputsToSlice(context, input, *ToIntegers(context.input(3)),
                           *ToIntegers(context.input(4)), 0, 1);
}

// The first parts are longer by one, if the axis does not divide evenly.
absl::Status Split(KernelContext& context) {
  ASSIGN_OR_RETURN(const SparseTensor input, SparseTensor::At(context, 1));
  ASSIGN_OR_RETURN(const int64_t given,
                   ScalarOf<int64_t>(context.input(0), "the axis"));
  ASSIGN_OR_RETURN(const int axis, CanonicalAxis(given, input.rank()));
  const int count = context.num_outputs() / 3;
  if (count > input.shape[axis])
    return InvalidArgument("an axis of ", input.shape[axis],
                           " cannot be split in ", count);
  RETURN_IF_ERROR(input.CheckBounds());
  Dims start(input.rank());
  Dims size = input.shape;
  for (int i = 0; i < count; ++i) {
    size[axis] =
        input.shape[axis] / count + (i < input.shape[axis] % count ? 1 : 0);
    RETURN_IF_ERROR(SetOutputsToSlice(context, input, start, size, i, count));
    start[axis] += size[axis];
  }
  return absl::OkStatus();
}

absl::Status FillEmptyRaggedRows(KernelContext& context) {
  const Tensor& rows = context.input(0);
  RETURN_IF_ERROR(CheckRank(rows, 1, "the row ids"));
  RETURN_IF_ERROR(CheckRank(context.input(2), 0, "the number of rows"));
  ASSIGN_OR_RETURN(std::vector<Tensor> filled,
                   Evaluate("SparseFillEmptyRows", {},
                            {rows.Reshaped({rows.dim(0), 1}), context.input(1),
                             context.input(2).Reshaped({1}), context.input(3)},
                            context.resources()));
  filled[0] = filled[0].Reshaped({filled[0].dim(0)});
  return SetOutputs(context, std::move(filled));
}

// The default value's gradient is the sum of those that no given value claims.
absl::Status FillGradient(KernelContext& context) {
  const Tensor& places = context.input(0);
  const Tensor& gradients = context.input(1);
  RETURN_IF_ERROR(CheckRank(places, 1, "reverse_index_map"));
  RETURN_IF_ERROR(CheckRank(gradients, 1, "the gradients"));
  Composition op(context);
  const Tensor of_values = op("Gather", {gradients, places});
  RETURN_IF_ERROR(op.status());
  std::vector<int64_t> segments(gradients.dim(0));
  for (const int64_t place : places.values<int64_t>()) segments[place] = -1;
  return op.Return({of_values, op.Reshape(op("UnsortedSegmentSum",
                                             {gradients, op.Integers(segments),
                                              Tensor::Scalar(1)}),
                                          {})});
}

const OpRegistration kOps = {
    PureOp("SparseConcat",
           "(indices: N * int64, values: N * T, shapes: N * int64) -> "
           "(output_indices: int64, output_values: T, output_shape: int64)",
           "concat_dim: int; N: int >= 2; T: type", WithAttrs<Concatenate>),
    PureOp(
        "SparseSlice",
        "(indices: int64, values: T, shape: int64, start: int64, size: int64) "
        "-> (output_indices: int64, output_values: T, output_shape: int64)",
        "T: type", FromFunction<Slice>),
    PureOp("SparseSplit",
           "(split_dim: int64, indices: int64, values: T, shape: int64) -> "
           "(output_indices: num_split * int64, output_values: num_split * T, "
           "output_shape: num_split * int64)",
           "num_split: int >= 1; T: type", FromFunction<Split>),
    PureOp("RaggedFillEmptyRows",
           "(value_rowids: int64, values: T, nrows: int64, default_value: T) "
           "-> (output_value_rowids: int64, output_values: T, "
           "empty_row_indicator: bool, reverse_index_map: int64)",
           "T: type", FromFunction<FillEmptyRaggedRows>),
    PureOp("RaggedFillEmptyRowsGrad",
           "(reverse_index_map: int64, grad_values: T) -> (d_values: T, "
           "d_default_value: T)",
           "T: type", FromFunction<FillGradient>),
    PureOp("SparseFillEmptyRowsGrad",
           "(reverse_index_map: int64, grad_values: T) -> (d_values: T, "
           "d_default_value: T)",
           "T: type", FromFunction<FillGradient>),
};

}  // namespace
}  // namespace stepscope
