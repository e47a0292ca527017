// Ops that make ragged tensors, or gather from them.

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/kernels/list/elements.h"
#include "runtime/kernels/sparse/ragged_tensor.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

absl::Status Gather(KernelContext& context, const Attrs& attrs) {
  const int ragged_rank = context.num_inputs() - 2;
  ASSIGN_OR_RETURN(const RaggedTensor source,
                   RaggedTensor::At(context, ragged_rank));
  const Tensor& indices = context.input(ragged_rank + 1);
  ASSIGN_OR_RETURN(Dims rows, ToIntegers(indices));
  for (const int64_t row : rows) {
    if (row < 0 || row >= source.rows())
      return InvalidArgument("the index ", row, " is not in [0, ",
                             source.rows(), ")");
  }
  RETURN_IF_ERROR(CheckRoomForTensors(
      indices.rank() > 0 ? std::ranges::max(indices.shape().dims()) : 0,
      context.resources().allocator));
  RaggedTensor result;
  for (const Dims& splits : source.splits) {
    Dims& picked = result.splits.emplace_back(Dims{0});
    for (const int64_t row : rows)
      picked.push_back(picked.back() + splits[row + 1] - splits[row]);
    ASSIGN_OR_RETURN(const Tensor room,
                     context.AllocateTemporary(DType::kInt64, {picked.back()}));
    Dims inner;
    inner.reserve(picked.back());
    for (const int64_t row : rows) {
      for (int64_t i = splits[row]; i < splits[row + 1]; ++i)
        inner.push_back(i);
    }
    rows = std::move(inner);
  }
  ASSIGN_OR_RETURN(result.values, PickRows(context, source.values, rows));
  if (indices.rank() == 0) result.splits.erase(result.splits.begin());
  result.Unflatten(indices.shape().dims());
  return result.SetOutputs(context, attrs.Type("Tsplits"));
}

template <typename T>
absl::Status RangesOf(KernelContext& context, DType splits_dtype) {
  Shape shape;
  for (int i = 0; i < 3; ++i) {
    const Shape& given = context.input(i).shape();
    if (given.rank() > 1 ||
        (given.rank() == 1 && shape.rank() == 1 && given != shape))
      return InvalidArgument(
          "starts, limits and deltas must be scalars, or vectors of one "
          "length");
    if (given.rank() == 1) shape = given;
  }
  const auto at = [&](int input, int64_t row) {
    return context.input(input).data<T>()[context.input(input).rank() * row];
  };
  Dims splits = {0};
  for (int64_t row = 0; row < shape.num_elements(); ++row) {
    if (at(2, row) == 0) return InvalidArgument("a delta must not be 0");
    using Wide = std::conditional_t<std::is_integral_v<T>, long double, T>;
    const long double count = std::max<Wide>(
        std::ceil((static_cast<Wide>(at(1, row)) - at(0, row)) / at(2, row)),
        0);
    if (!(count + splits.back() <
          (splits_dtype == DType::kInt32 ? INT32_MAX : INT64_MAX)))
      return InvalidArgument("the ranges have too many values for ",
                             splits_dtype, " splits");
    splits.push_back(splits.back() + static_cast<int64_t>(count));
  }
  ASSIGN_OR_RETURN(Tensor values,
                   context.AllocateTemporary(kDTypeOf<T>, {splits.back()}));
  T* out = values.mutable_data<T>();
  for (int64_t row = 0; row < shape.num_elements(); ++row) {
    for (int64_t i = splits[row]; i < splits[row + 1]; ++i)
      out[i] = i == splits[row] ? at(0, row) : out[i - 1] + at(2, row);
  }
  return RaggedTensor{{splits}, values}.SetOutputs(context, splits_dtype);
}

absl::Status Ranges(KernelContext& context, const Attrs& attrs) {
  return VisitDType(kIndexTypes + Types<float, double>(), attrs.Type("T"),
                    [&]<typename T>() {
                      return RangesOf<T>(context, attrs.Type("Tsplits"));
                    });
}

absl::Status ToSparse(KernelContext& context) {
  const int ragged_rank = context.num_inputs() - 1;
  ASSIGN_OR_RETURN(const RaggedTensor ragged,
                   RaggedTensor::At(context, ragged_rank));
  const Tensor& values = ragged.values;
  Dims shape = {ragged.rows()};
  for (const Dims& splits : ragged.splits) {
    shape.push_back(0);
    for (size_t row = 1; row < splits.size(); ++row)
      shape.back() = std::max(shape.back(), splits[row] - splits[row - 1]);
  }
  shape.insert(shape.end(), values.shape().dims().begin() + 1,
               values.shape().dims().end());
  ASSIGN_OR_RETURN(
      Tensor * indices,
      context.AllocateOutput(0, DType::kInt64,
                             {values.num_elements(), std::ssize(shape)}));
  const Dims strides = RowMajorStrides(values.shape());
  // The row of each level that holds the current value.
  Dims rows(ragged_rank);
  for (int64_t i = 0; i < values.num_elements(); ++i) {
    int64_t* index = indices->mutable_data<int64_t>() + i * std::ssize(shape);
    int64_t item = i / strides[0];
    for (int level = ragged_rank - 1; level >= 0; item = rows[level--]) {
      while (ragged.splits[level][rows[level] + 1] <= item) ++rows[level];
      index[level + 1] = item - ragged.splits[level][rows[level]];
    }
    index[0] = item;
    for (int axis = 1; axis < values.rank(); ++axis)
      index[ragged_rank + axis] = i / strides[axis] % values.dim(axis);
  }
  context.SetOutput(1, values.Reshaped({values.num_elements()}));
  return SetOutputToIntegers(context, 2, DType::kInt64, {std::ssize(shape)},
                             shape);
}

const OpRegistration kOps = {
    PureOp("RaggedGather",
           "(params_nested_splits: PARAMS_RAGGED_RANK * Tsplits, "
           "params_dense_values: Tvalues, indices: Tindices) -> "
           "(output_nested_splits: OUTPUT_RAGGED_RANK * Tsplits, "
           "output_dense_values: Tvalues)",
           "Tvalues: type; Tindices: type; Tsplits: type = int64; "
           "PARAMS_RAGGED_RANK: int >= 1; OUTPUT_RAGGED_RANK: int >= 0",
           WithAttrs<Gather>),
    PureOp("RaggedRange",
           "(starts: T, limits: T, deltas: T) -> (rt_nested_splits: Tsplits, "
           "rt_dense_values: T)",
           "T: type = int32; Tsplits: type = int64", WithAttrs<Ranges>),
    PureOp(
        "RaggedTensorToSparse",
        "(rt_nested_splits: RAGGED_RANK * Tsplits, rt_dense_values: T) -> "
        "(sparse_indices: int64, sparse_values: T, sparse_dense_shape: int64)",
        "RAGGED_RANK: int >= 1; T: type; Tsplits: type = int64",
        FromFunction<ToSparse>),
};

}  // namespace
}  // namespace stepscope
