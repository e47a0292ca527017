// Element-wise arithmetic, reductions and softmax of sparse tensors.

#include <algorithm>
#include <map>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "runtime/kernels/sparse/sparse_tensor.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

// The entries that either of two ordered sparse tensors has, with the position
// of each in both, or -1.
struct Union {
  static absl::StatusOr<Union> Of(const SparseTensor& a,
                                  const SparseTensor& b) {
    if (a.shape != b.shape || a.rank() == 0)
      return InvalidArgument("the shapes ", Shape(a.shape), " and ",
                             Shape(b.shape), " must be equal, and not scalar");
    Union both;
    for (int64_t i = 0, j = 0; i < a.size() || j < b.size();) {
      const bool in_a = i < a.size() && (j == b.size() || a[i] <= b[j]);
      const bool in_b = j < b.size() && (i == a.size() || b[j] <= a[i]);
      const Coordinates at = in_a ? a[i] : b[j];
      both.indices.insert(both.indices.end(), at.begin(), at.end());
      both.in_a.push_back(in_a ? i++ : -1);
      both.in_b.push_back(in_b ? j++ : -1);
    }
    return both;
  }

  std::vector<int64_t> indices;
  std::vector<int64_t> in_a;
  std::vector<int64_t> in_b;
};

// SparseAdd's last input is a threshold. A sum of two entries that is smaller
// than that is left out.
absl::Status CombineSparse(KernelContext& context, std::string_view function) {
  ASSIGN_OR_RETURN(const SparseTensor a, SparseTensor::At(context, 0));
  ASSIGN_OR_RETURN(const SparseTensor b, SparseTensor::At(context, 3));
  ASSIGN_OR_RETURN(Union both, Union::Of(a, b));
  ASSIGN_OR_RETURN(const Tensor left, PickRows(context, a.values, both.in_a));
  ASSIGN_OR_RETURN(const Tensor right, PickRows(context, b.values, both.in_b));
  Composition op(context);
  const Tensor values = op(function, {left, right});
  RETURN_IF_ERROR(op.status());
  if (context.num_inputs() == 6)
    return SetSparseOutputs(context, std::move(both.indices), values, a.shape);

  RETURN_IF_ERROR(CheckRank(context.input(6), 0, "the threshold"));
  const Tensor sizes =
      kComplexTypes.Contains(values.dtype())
          ? op("ComplexAbs", {op.Cast(values, DType::kComplex128)},
               {{"Tout", DType::kFloat64}})
          : op("Abs", {op.Cast(values, DType::kFloat64)});
  const Tensor is_large =
      op("GreaterEqual", {sizes, op.Cast(context.input(6), DType::kFloat64)});
  RETURN_IF_ERROR(op.status());
  std::vector<int64_t> kept;
  std::vector<int64_t> indices;
  for (int64_t i = 0; i < values.num_elements(); ++i) {
    if (both.in_a[i] >= 0 && both.in_b[i] >= 0 && !is_large.data<bool>()[i])
      continue;
    kept.push_back(i);
    indices.insert(indices.end(), both.indices.begin() + i * a.rank(),
                   both.indices.begin() + (i + 1) * a.rank());
  }
  return SetSparseOutputs(context, std::move(indices),
                          PickRows(context, values, kept), a.shape);
}

absl::Status Add(KernelContext& context) {
  return CombineSparse(context, "Add");
}
absl::Status Maximum(KernelContext& context) {
  return CombineSparse(context, "Maximum");
}
absl::Status Minimum(KernelContext& context) {
  return CombineSparse(context, "Minimum");
}

// Sets an output to the gradient of each entry of `indices`, or 0 if the
// result, moved by `offset`, has no such entry.
absl::Status SetGradientsOf(KernelContext& context, int output,
                            const Tensor& indices, const Tensor& result,
                            const Dims& offset) {
  const Tensor& gradients = context.input(0);
  const int64_t rank = std::ssize(offset);
  if (indices.rank() != 2 || indices.dim(1) != rank || gradients.rank() != 1 ||
      result.shape() != Shape{gradients.dim(0), rank})
    return InvalidArgument(
        "the indices must be matrices of equal width, and each entry of the "
        "result needs one gradient");
  absl::flat_hash_map<Coordinates, int64_t> positions(result.dim(0));
  for (int64_t entry = 0; entry < result.dim(0); ++entry)
    positions.emplace(result.values<int64_t>().subspan(entry * rank, rank),
                      entry);
  ASSIGN_OR_RETURN(Tensor sources,
                   context.AllocateTemporary(DType::kInt64, {indices.dim(0)}));
  Dims at(rank);
  for (int64_t entry = 0; entry < indices.dim(0); ++entry) {
    for (int64_t axis = 0; axis < rank; ++axis)
      at[axis] = static_cast<int64_t>(
          static_cast<uint64_t>(indices.data<int64_t>()[entry * rank + axis]) -
          static_cast<uint64_t>(offset[axis]));
    const auto found = positions.find(Coordinates(at));
    sources.mutable_data<int64_t>()[entry] =
        found != positions.end() ? found->second : -1;
  }
  ASSIGN_OR_RETURN(Tensor picked,
                   PickRows(context, gradients, sources.values<int64_t>()));
  context.SetOutput(output, std::move(picked));
  return absl::OkStatus();
}

absl::Status AddGradient(KernelContext& context) {
  const Tensor& sum = context.input(3);
  if (sum.rank() != 2 || sum.dim(1) > kMaxRank)
    return InvalidArgument("the sum's indices cannot have the shape ",
                           sum.shape());
  const Dims origin(sum.dim(1));
  RETURN_IF_ERROR(SetGradientsOf(context, 0, context.input(1), sum, origin));
  return SetGradientsOf(context, 1, context.input(2), sum, origin);
}

absl::Status SliceGradient(KernelContext& context) {
  RETURN_IF_ERROR(CheckRank(context.input(2), 1, "the start"));
  ASSIGN_OR_RETURN(const Dims start, ToIntegers(context.input(2)));
  return SetGradientsOf(context, 0, context.input(1), context.input(3), start);
}

// The dense operand is broadcast to the sparse one.
absl::Status CombineWithDense(KernelContext& context,
                              std::string_view function) {
  ASSIGN_OR_RETURN(const SparseTensor sparse, SparseTensor::At(context, 0));
  const Tensor& dense = context.input(3);
  ASSIGN_OR_RETURN(const Shape shape,
                   BroadcastShapes(Shape(sparse.shape), dense.shape()));
  if (shape != Shape(sparse.shape))
    return InvalidArgument("the dense shape ", dense.shape(),
                           " does not broadcast to ", Shape(sparse.shape));
  RETURN_IF_ERROR(sparse.CheckBounds());
  const Dims strides = RowMajorStrides(dense.shape());
  std::vector<int64_t> positions(sparse.size());
  for (int64_t entry = 0; entry < sparse.size(); ++entry) {
    const Coordinates at = sparse[entry].last(dense.rank());
    for (int axis = 0; axis < dense.rank(); ++axis)
      positions[entry] += at[axis] % dense.dim(axis) * strides[axis];
  }
  ASSIGN_OR_RETURN(
      const Tensor picked,
      PickRows(context, dense.Reshaped({dense.num_elements()}), positions));
  Composition op(context);
  return op.Return({op(function, {sparse.values, picked})});
}

absl::Status AddDense(KernelContext& context) {
  return CombineWithDense(context, "Add");
}
absl::Status MultiplyDense(KernelContext& context) {
  return CombineWithDense(context, "Mul");
}
absl::Status DivideDense(KernelContext& context) {
  return CombineWithDense(context, "Div");
}

template <bool kIsMax>
absl::Status Reduce(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(const SparseTensor input, SparseTensor::At(context, 0));
  RETURN_IF_ERROR(input.CheckBounds());
  if (context.input(3).rank() > 1)
    return InvalidArgument("the axes must be a scalar or a vector");
  std::vector<bool> is_reduced(input.rank());
  for (const int32_t given : context.input(3).values<int32_t>()) {
    ASSIGN_OR_RETURN(const int axis, CanonicalAxis(given, input.rank()));
    is_reduced[axis] = true;
  }
  const auto reduced = [&, keeps_dims = attrs.Bool("keep_dims")](
                           Coordinates whole, int64_t filler) {
    Dims kept;
    for (int axis = 0; axis < input.rank(); ++axis) {
      if (keeps_dims || !is_reduced[axis])
        kept.push_back(is_reduced[axis] ? filler : whole[axis]);
    }
    return kept;
  };
  std::map<Dims, std::vector<int64_t>> groups;
  for (int64_t entry = 0; entry < input.size(); ++entry)
    groups[reduced(input[entry], 0)].push_back(entry);
  std::vector<int64_t> indices;
  std::vector<int64_t> group_of(input.size());
  int64_t count = 0;
  for (const auto& [at, entries] : groups) {
    indices.insert(indices.end(), at.begin(), at.end());
    for (const int64_t entry : entries) group_of[entry] = count;
    ++count;
  }
  Composition op(context);
  const Tensor values =
      op(kIsMax ? "UnsortedSegmentMax" : "UnsortedSegmentSum",
         {input.values, op.Integers(group_of), Tensor::Scalar(count)});
  RETURN_IF_ERROR(op.status());
  const Dims dims = reduced(input.shape, 1);
  if (context.num_outputs() > 1)
    return SetSparseOutputs(context, std::move(indices), values, dims);

  const Shape shape(dims);
  RETURN_IF_ERROR(shape.Validate());
  const Dims strides = RowMajorStrides(shape);
  std::vector<int64_t> places(count);
  for (int64_t i = 0; i < count; ++i)
    places[i] =
        std::inner_product(strides.begin(), strides.end(),
                           indices.begin() + i * shape.rank(), int64_t{0});
  return op.Return({op.Reshape(
      op("UnsortedSegmentSum",
         {values, op.Integers(places), Tensor::Scalar(shape.num_elements())}),
      dims)});
}

// Normalises along the last axis. The results are in row-major order.
absl::Status Softmax(KernelContext& context) {
  ASSIGN_OR_RETURN(const SparseTensor input, SparseTensor::At(context, 0));
  if (input.rank() < 2)
    return InvalidArgument("the sparse tensor must have rank 2 or more, not ",
                           input.rank());
  const std::vector<int64_t> order = input.Sorted();
  std::vector<int64_t> row_of(order.size());
  const auto row = [&](size_t i) {
    return input[order[i]].first(input.rank() - 1);
  };
  for (size_t i = 1; i < order.size(); ++i)
    row_of[i] = row_of[i - 1] + (row(i) == row(i - 1) ? 0 : 1);
  ASSIGN_OR_RETURN(const Tensor values, PickRows(context, input.values, order));
  Composition op(context);
  const Tensor rows = op.Integers(row_of);
  const auto spread = [&](std::string_view fold, const Tensor& x) {
    return op("Gather", {op(fold, {x, rows}), rows});
  };
  const Tensor powers =
      op("Exp", {op("Sub", {values, spread("SegmentMax", values)})});
  return op.Return({op("RealDiv", {powers, spread("SegmentSum", powers)})});
}

// The operands are dense. The attributes only hint that they have many zeros.
absl::Status MatMul(KernelContext& context, const Attrs& attrs) {
  Composition op(context);
  for (const std::string_view attr : {"Ta", "Tb"}) {
    if (!Types<float, BFloat16>::Contains(attrs.Type(attr)))
      return UnsupportedDType(attrs.Type(attr));
  }
  return op.Return({op("MatMul",
                       {op.Cast(context.input(0), DType::kFloat32),
                        op.Cast(context.input(1), DType::kFloat32)},
                       attrs)});
}

// The gradients of SparseSegmentSum, Mean and SqrtN divide by this power of a
// segment's size.
template <int kHalfPowers>
absl::Status SegmentGradient(KernelContext& context) {
  const Tensor& gradients = context.input(0);
  const Tensor& indices = context.input(1);
  const Tensor& segments = context.input(2);
  ASSIGN_OR_RETURN(const int32_t rows,
                   ScalarOf<int32_t>(context.input(3), "output_dim0"));
  if (!kFloatTypes.Contains(gradients.dtype()))
    return UnsupportedDType(gradients.dtype());
  if (gradients.rank() == 0 || indices.rank() != 1 ||
      segments.shape() != indices.shape())
    return InvalidArgument(
        "the indices and segment ids must be vectors of one length, and the "
        "gradient no scalar");
  ASSIGN_OR_RETURN(Dims targets, ToIntegers(indices));
  if (std::ranges::any_of(targets,
                          [&](int64_t row) { return row < 0 || row >= rows; }))
    return InvalidArgument("an index is outside the range [0, ", rows, ")");
  Composition op(context);
  const DType wide =
      gradients.dtype() == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
  Tensor parts = op("Gather", {op.Cast(gradients, wide), segments});
  if (kHalfPowers > 0) {
    const Tensor sizes =
        op("UnsortedSegmentSum", {op("OnesLike", {op.Cast(segments, wide)}),
                                  segments, Tensor::Scalar(gradients.dim(0))});
    Dims column(gradients.rank(), 1);
    column[0] = segments.dim(0);
    parts = op(
        "RealDiv",
        {parts, op.Reshape(op("Gather",
                              {kHalfPowers == 1 ? op("Sqrt", {sizes}) : sizes,
                               segments}),
                           column)});
  }
  int64_t count = rows;
  // The second version gives only the rows that are not zero.
  if (context.num_outputs() > 1) {
    Dims distinct = targets;
    std::ranges::sort(distinct);
    distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
    for (int64_t& target : targets)
      target = std::ranges::lower_bound(distinct, target) - distinct.begin();
    count = std::ssize(distinct);
    RETURN_IF_ERROR(
        SetOutputToIntegers(context, 1, indices.dtype(), {count}, distinct));
  }
  return op.Return(
      {op.Cast(op("UnsortedSegmentSum",
                  {parts, op.Integers(targets), Tensor::Scalar(count)}),
               gradients.dtype())});
}

const OpRegistration kOps = {
    PureOp("SparseAdd",
           "(a_indices: int64, a_values: T, a_shape: int64, b_indices: int64, "
           "b_values: T, b_shape: int64, thresh: Treal) -> (sum_indices: "
           "int64, sum_values: T, sum_shape: int64)",
           "T: type; Treal: type", FromFunction<Add>),
    PureOp("SparseAddGrad",
           "(backprop_val_grad: T, a_indices: int64, b_indices: int64, "
           "sum_indices: int64) -> (a_val_grad: T, b_val_grad: T)",
           "T: type", FromFunction<AddGradient>),
    PureOp("SparseSliceGrad",
           "(backprop_val_grad: T, input_indices: int64, input_start: int64, "
           "output_indices: int64) -> (val_grad: T)",
           "T: type", FromFunction<SliceGradient>),
    PureOp("SparseSparseMaximum",
           "(a_indices: int64, a_values: T, a_shape: int64, b_indices: int64, "
           "b_values: T, b_shape: int64) -> (output_indices: int64, "
           "output_values: T)",
           "T: type", FromFunction<Maximum>),
    PureOp("SparseSparseMinimum",
           "(a_indices: int64, a_values: T, a_shape: int64, b_indices: int64, "
           "b_values: T, b_shape: int64) -> (output_indices: int64, "
           "output_values: T)",
           "T: type", FromFunction<Minimum>),
    PureOp("SparseDenseCwiseAdd",
           "(sp_indices: int64, sp_values: T, sp_shape: int64, dense: T) -> "
           "(output: T)",
           "T: type", FromFunction<AddDense>),
    PureOp("SparseDenseCwiseMul",
           "(sp_indices: int64, sp_values: T, sp_shape: int64, dense: T) -> "
           "(output: T)",
           "T: type", FromFunction<MultiplyDense>),
    PureOp("SparseDenseCwiseDiv",
           "(sp_indices: int64, sp_values: T, sp_shape: int64, dense: T) -> "
           "(output: T)",
           "T: type", FromFunction<DivideDense>),
    PureOp("SparseReduceSum",
           "(input_indices: int64, input_values: T, input_shape: int64, "
           "reduction_axes: int32) -> (output: T)",
           "keep_dims: bool = false; T: type", WithAttrs<Reduce<false>>),
    PureOp("SparseReduceSumSparse",
           "(input_indices: int64, input_values: T, input_shape: int64, "
           "reduction_axes: int32) -> (output_indices: int64, output_values: "
           "T, output_shape: int64)",
           "keep_dims: bool = false; T: type", WithAttrs<Reduce<false>>),
    PureOp("SparseReduceMax",
           "(input_indices: int64, input_values: T, input_shape: int64, "
           "reduction_axes: int32) -> (output: T)",
           "keep_dims: bool = false; T: type", WithAttrs<Reduce<true>>),
    PureOp("SparseReduceMaxSparse",
           "(input_indices: int64, input_values: T, input_shape: int64, "
           "reduction_axes: int32) -> (output_indices: int64, output_values: "
           "T, output_shape: int64)",
           "keep_dims: bool = false; T: type", WithAttrs<Reduce<true>>),
    PureOp("SparseSoftmax",
           "(sp_indices: int64, sp_values: T, sp_shape: int64) -> (output: T)",
           "T: type", FromFunction<Softmax>),
    PureOp("SparseMatMul", "(a: Ta, b: Tb) -> (product: float32)",
           "transpose_a: bool = false; transpose_b: bool = false; a_is_sparse: "
           "bool = false; b_is_sparse: bool = false; Ta: type = float32; Tb: "
           "type = float32",
           WithAttrs<MatMul>),
    PureOp("SparseSegmentSumGrad",
           "(grad: T, indices: Tidx, segment_ids: Tsegmentids, output_dim0: "
           "int32) -> (output: T)",
           "T: type; Tidx: type = int32; Tsegmentids: type = int32",
           FromFunction<SegmentGradient<0>>),
    PureOp(
        "SparseSegmentSumGradV2",
        "(grad: T, indices: Tidx, segment_ids: Tsegmentids, dense_output_dim0: "
        "int32) -> (output: T, sorted_unique_indices: Tidx)",
        "T: type; Tidx: type = int32; Tsegmentids: type = int32",
        FromFunction<SegmentGradient<0>>),
    PureOp("SparseSegmentSqrtNGrad",
           "(grad: T, indices: Tidx, segment_ids: Tsegmentids, output_dim0: "
           "int32) -> (output: T)",
           "T: type; Tidx: type = int32; Tsegmentids: type = int32",
           FromFunction<SegmentGradient<1>>),
    PureOp(
        "SparseSegmentSqrtNGradV2",
        "(grad: T, indices: Tidx, segment_ids: Tsegmentids, dense_output_dim0: "
        "int32) -> (output: T, sorted_unique_indices: Tidx)",
        "T: type; Tidx: type = int32; Tsegmentids: type = int32",
        FromFunction<SegmentGradient<1>>),
    PureOp("SparseSegmentMeanGrad",
           "(grad: T, indices: Tidx, segment_ids: Tsegmentids, output_dim0: "
           "int32) -> (output: T)",
           "T: type; Tidx: type = int32; Tsegmentids: type = int32",
           FromFunction<SegmentGradient<2>>),
    PureOp(
        "SparseSegmentMeanGradV2",
        "(grad: T, indices: Tidx, segment_ids: Tsegmentids, dense_output_dim0: "
        "int32) -> (output: T, sorted_unique_indices: Tidx)",
        "T: type; Tidx: type = int32; Tsegmentids: type = int32",
        FromFunction<SegmentGradient<2>>),
};

}  // namespace
}  // namespace stepscope
