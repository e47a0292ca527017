#include "runtime/kernels/sparse/sparse_tensor.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_join.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/kernels/list/elements.h"

namespace stepscope {

absl::StatusOr<SparseTensor> SparseTensor::Of(const Tensor& indices,
                                              const Tensor& values,
                                              const Tensor& shape) {
  if (indices.dtype() != DType::kInt64 || shape.dtype() != DType::kInt64 ||
      values.rank() != 1 || shape.rank() != 1 || shape.dim(0) > kMaxRank ||
      indices.shape() != Shape{values.dim(0), shape.dim(0)})
    return InvalidArgument("the indices ", indices.Describe(), ", values ",
                           values.Describe(), " and shape ", shape.Describe(),
                           " do not make a sparse tensor");
  ASSIGN_OR_RETURN(Dims dims, ToIntegers(shape));
  if (std::ranges::any_of(dims, [](int64_t size) { return size < 0; }))
    return InvalidArgument("the shape [", absl::StrJoin(dims, ","),
                           "] has a negative size");
  return SparseTensor{indices, values, std::move(dims)};
}

absl::Status SparseTensor::CheckBounds() const {
  for (int64_t entry = 0; entry < size(); ++entry) {
    if (!std::ranges::equal(
            (*this)[entry], shape,
            [](int64_t at, int64_t size) { return at >= 0 && at < size; }))
      return InvalidArgument("entry ", entry, " is at [",
                             absl::StrJoin((*this)[entry], ","),
                             "], outside the shape ", Shape(shape));
  }
  return absl::OkStatus();
}

absl::Status SparseTensor::CheckOrder() const {
  for (int64_t entry = 1; entry < size(); ++entry) {
    if ((*this)[entry] <= (*this)[entry - 1])
      return InvalidArgument(
          "entry ", entry,
          " is repeated or out of order; tf.sparse.reorder sorts the entries");
  }
  return CheckBounds();
}

std::vector<int64_t> SparseTensor::Sorted() const {
  std::vector<int64_t> order(size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, [this](int64_t a, int64_t b) { return (*this)[a] < (*this)[b]; });
  return order;
}

absl::StatusOr<Tensor> PickRows(const KernelContext& context,
                                const Tensor& values,
                                absl::Span<const int64_t> positions) {
  Shape shape = values.shape();
  shape[0] = std::ssize(positions);
  ASSIGN_OR_RETURN(Tensor picked,
                   context.AllocateTemporary(values.dtype(), shape));
  if (picked.num_elements() == 0) return picked;
  const int64_t run = shape.Product(1, shape.rank());
  if (std::ranges::min(positions) < 0)
    FillRegion(nullptr, picked, Region::Whole(shape), context.resources());
  for (int64_t i = 0; i < std::ssize(positions); ++i) {
    if (positions[i] >= 0)
      CopyRuns(values, {positions[i] * run}, run, picked, i * run);
  }
  RETURN_IF_ERROR(picked.CountText());
  return picked;
}

absl::Status SetSparseOutputs(KernelContext& context,
                              std::vector<int64_t> indices,
                              const absl::StatusOr<Tensor>& values,
                              const Dims& shape, int first, int stride) {
  RETURN_IF_ERROR(values.status());
  RETURN_IF_ERROR(SetOutputToValues(context, first,
                                    {values->num_elements(), std::ssize(shape)},
                                    std::move(indices)));
  context.SetOutput(first + stride, *values);
  if (first + 2 * stride >= context.num_outputs()) return absl::OkStatus();
  return SetOutputToIntegers(context, first + 2 * stride, DType::kInt64,
                             {std::ssize(shape)}, shape);
}

absl::Status SetOutputsToStack(KernelContext& context,
                               absl::Span<const SparseTensor> parts,
                               const Shape& batch, DType dtype) {
  if (parts.empty())
    return InvalidArgument("there must be at least one sparse tensor");
  Dims shape = parts[0].shape;
  int64_t count = 0;
  for (const SparseTensor& part : parts) {
    RETURN_IF_ERROR(CheckElementType(dtype, part.values.dtype()));
    if (part.shape.size() != shape.size())
      return InvalidArgument("the sparse tensors have ranks ", shape.size(),
                             " and ", part.rank());
    std::ranges::transform(shape, part.shape, shape.begin(), std::ranges::max);
    count += part.size();
  }
  shape.insert(shape.begin(), batch.dims().begin(), batch.dims().end());
  ASSIGN_OR_RETURN(
      Tensor * indices,
      context.AllocateOutput(0, DType::kInt64, {count, std::ssize(shape)}));
  ASSIGN_OR_RETURN(Tensor * values, context.AllocateOutput(1, dtype, {count}));
  const Dims strides = RowMajorStrides(batch);
  int64_t* index = indices->mutable_data<int64_t>();
  for (int64_t i = 0, first = 0; i < std::ssize(parts);
       first += parts[i++].size()) {
    PlaceElement(parts[i].values, *values, first, parts[i].size(),
                 context.resources());
    for (int64_t entry = 0; entry < parts[i].size(); ++entry) {
      for (int axis = 0; axis < batch.rank(); ++axis)
        *index++ = i / strides[axis] % batch[axis];
      index = std::ranges::copy(parts[i][entry], index).out;
    }
  }
  return SetOutputToIntegers(context, 2, DType::kInt64, {std::ssize(shape)},
                             shape);
}

absl::StatusOr<std::vector<SparseTensor>> RowsOf(const KernelContext& context,
                                                 const SparseTensor& whole) {
  if (whole.rank() < 2)
    return InvalidArgument("the sparse tensor must have rank 2 or more, not ",
                           whole.rank());
  RETURN_IF_ERROR(whole.CheckOrder());
  RETURN_IF_ERROR(
      CheckRoomForTensors(whole.shape[0], context.resources().allocator));
  std::vector<SparseTensor> rows(whole.shape[0]);
  for (int64_t row = 0, end = 0; row < whole.shape[0]; ++row) {
    const int64_t first = end;
    while (end < whole.size() && whole[end][0] == row) ++end;
    ASSIGN_OR_RETURN(Tensor indices,
                     context.AllocateTemporary(
                         DType::kInt64, {end - first, whole.rank() - 1}));
    int64_t* index = indices.mutable_data<int64_t>();
    for (int64_t entry = first; entry < end; ++entry)
      index = std::ranges::copy(whole[entry].subspan(1), index).out;
    rows[row] = {std::move(indices),
                 whole.values.View(first, {end - first}),
                 {whole.shape.begin() + 1, whole.shape.end()}};
  }
  return rows;
}

absl::StatusOr<Dims> RowSplitsOf(const Tensor& splits, int64_t count) {
  RETURN_IF_ERROR(CheckRank(splits, 1, "the row splits"));
  ASSIGN_OR_RETURN(Dims values, ToIntegers(splits));
  if (values.empty() || values.front() != 0 || values.back() != count ||
      !std::ranges::is_sorted(values))
    return InvalidArgument("the row splits must ascend from 0 to ", count);
  return values;
}

}  // namespace stepscope
