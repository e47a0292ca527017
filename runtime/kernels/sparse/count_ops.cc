// Ops that count how often each value occurs in each row, or sum its weights.

#include <algorithm>
#include <map>

#include "runtime/kernels/sparse/rows.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

// The inputs are one of these forms of a matrix, and then the rest.
enum class Form { kDense, kSparse, kRagged };

template <Form kForm>
absl::StatusOr<Rows> RowsIn(const KernelContext& context) {
  if (kForm == Form::kDense) return Rows::OfDense(context.input(0));
  if (kForm == Form::kRagged)
    return Rows::OfRagged(context.input(0), context.input(1));
  return Rows::OfSparse(context, context.input(0), context.input(1),
                        context.input(2));
}

// Adds each value's weight to its place, or does nothing if that is -1.
Tensor Tally(Composition& op, const Tensor& weights,
             absl::Span<const int64_t> places, int64_t size, bool is_binary) {
  const Tensor ids = op.Integers(places);
  const bool has_weights = weights.num_elements() > 0 && !is_binary;
  const Tensor sums =
      op("UnsortedSegmentSum",
         {has_weights ? op.Reshape(weights, {std::ssize(places)})
                      : op("OnesLike", {ids}),
          ids, Tensor::Scalar(size)});
  return op.Cast(is_binary ? op("Sign", {sums}) : sums, weights.dtype());
}

absl::StatusOr<Dims> ValuesOf(const Rows& rows) {
  ASSIGN_OR_RETURN(Dims values, ToIntegers(rows.values));
  if (std::ranges::any_of(values, [](int64_t value) { return value < 0; }))
    return InvalidArgument("the values must not be negative");
  return values;
}

template <Form kForm>
absl::Status Bincount(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(const Rows rows, RowsIn<kForm>(context));
  const Tensor& size = context.input(context.num_inputs() - 2);
  RETURN_IF_ERROR(CheckRank(size, 0, "the size"));
  ASSIGN_OR_RETURN(const int64_t bins, ToInteger(size, "the size"));
  const Dims dims = rows.is_vector ? Dims{bins} : Dims{rows.count(), bins};
  RETURN_IF_ERROR(Shape(dims).Validate());
  ASSIGN_OR_RETURN(Dims places, ValuesOf(rows));
  for (int64_t row = 0; row < rows.count(); ++row) {
    for (int64_t i = rows.splits[row]; i < rows.splits[row + 1]; ++i)
      places[i] = places[i] < bins ? row * bins + places[i] : -1;
  }
  Composition op(context);
  return op.Return(
      {op.Reshape(Tally(op, context.input(context.num_inputs() - 1), places,
                        rows.count() * bins, attrs.Bool("binary_output")),
                  dims)});
}

template <Form kForm>
absl::Status CountSparsely(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(const Rows rows, RowsIn<kForm>(context));
  ASSIGN_OR_RETURN(Dims places, ValuesOf(rows));
  const int64_t limit = attrs.Int("maxlength");
  int64_t largest = 0;
  int64_t count = 0;
  std::vector<int64_t> indices;
  for (int64_t row = 0; row < rows.count(); ++row) {
    const auto values =
        absl::MakeSpan(places).subspan(rows.splits[row], rows.length(row));
    std::map<int64_t, int64_t> place_of;
    for (const int64_t value : values) place_of[value] = -1;
    for (auto& [value, place] : place_of) {
      if (limit >= 0 && value >= limit) break;
      place = count++;
      largest = std::max(largest, std::min(value, INT64_MAX - 1));
      if (!rows.is_vector) indices.push_back(row);
      indices.push_back(value);
    }
    for (int64_t& value : values) value = place_of[value];
  }
  const int64_t width =
      limit >= 0 ? limit : std::max(largest + 1, attrs.Int("minlength"));
  Composition op(context);
  const Tensor sums = Tally(op, context.input(context.num_inputs() - 1), places,
                            count, attrs.Bool("binary_output"));
  RETURN_IF_ERROR(op.status());
  return SetSparseOutputs(
      context, std::move(indices), sums,
      rows.is_vector ? Dims{width} : Dims{rows.count(), width});
}

const OpRegistration kOps = {
    PureOp("SparseBincount",
           "(indices: int64, values: Tidx, dense_shape: int64, size: Tidx, "
           "weights: T) -> (output: T)",
           "Tidx: type; T: type; binary_output: bool = false",
           WithAttrs<Bincount<Form::kSparse>>),
    PureOp(
        "RaggedBincount",
        "(splits: int64, values: Tidx, size: Tidx, weights: T) -> (output: T)",
        "Tidx: type; T: type; binary_output: bool = false",
        WithAttrs<Bincount<Form::kRagged>>),
    PureOp("DenseCountSparseOutput",
           "(values: T, weights: output_type) -> (output_indices: int64, "
           "output_values: output_type, output_dense_shape: int64)",
           "T: type; minlength: int >= -1 = -1; maxlength: int >= -1 = -1; "
           "binary_output: bool; output_type: type",
           WithAttrs<CountSparsely<Form::kDense>>),
    PureOp("SparseCountSparseOutput",
           "(indices: int64, values: T, dense_shape: int64, weights: "
           "output_type) -> (output_indices: int64, output_values: "
           "output_type, output_dense_shape: int64)",
           "T: type; minlength: int >= -1 = -1; maxlength: int >= -1 = -1; "
           "binary_output: bool; output_type: type",
           WithAttrs<CountSparsely<Form::kSparse>>),
    PureOp(
        "RaggedCountSparseOutput",
        "(splits: int64, values: T, weights: output_type) -> (output_indices: "
        "int64, output_values: output_type, output_dense_shape: int64)",
        "T: type; minlength: int >= -1 = -1; maxlength: int >= -1 = -1; "
        "binary_output: bool; output_type: type",
        WithAttrs<CountSparsely<Form::kRagged>>),
};

}  // namespace
}  // namespace stepscope
