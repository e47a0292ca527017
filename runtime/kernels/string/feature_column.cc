#include "runtime/kernels/string/feature_column.h"

#include <algorithm>
#include <limits>

#include "runtime/kernels/string/text_budget.h"

namespace stepscope {
namespace {

// Writes `times` copies of all of `source`, from element `first` on.
absl::Status Repeat(const Tensor& source, int64_t times, Tensor& target,
                    int64_t first, TextBudget& budget) {
  return VisitDType(kFeatureTypes, source.dtype(), [&]<typename T>() {
    if constexpr (std::is_same_v<T, std::string>) {
      for (const std::string& text : source.values<T>())
        RETURN_IF_ERROR(budget.Spend(1.0 * times * text.size()));
    }
    T* next = target.mutable_data<T>() + first;
    for (int64_t i = 0; i < times; ++i)
      next = std::copy_n(source.data<T>(), source.num_elements(), next);
    return absl::OkStatus();
  });
}

}  // namespace

absl::StatusOr<FeatureColumn> FeatureColumn::Find(const ExampleBatch& examples,
                                                  bool is_batched,
                                                  std::string_view key,
                                                  DType dtype) {
  FeatureColumn column(dtype, is_batched);
  column.rows_ = examples.Column(key);
  for (int64_t i = 0; i < examples.size(); ++i) {
    const FeatureValues& row = column.rows_[i];
    if (row.exists() && row.dtype() != dtype) {
      return InvalidArgument("example ", i, " holds ", row.dtype(), ", not ",
                             dtype);
    }
    column.num_values_ += row.size();
    column.longest_row_ = std::max(column.longest_row_, row.size());
  }
  return column;
}

absl::Status FeatureColumn::SetDense(KernelContext& context, int output,
                                     const Shape& shape,
                                     const Tensor& fallback) const {
  const bool is_required = fallback.num_elements() == 0;
  if (!is_required && fallback.shape() != shape) {
    return InvalidArgument("its default must have the shape ", shape, ", not ",
                           fallback.shape());
  }
  const int64_t width = shape.num_elements();
  ASSIGN_OR_RETURN(Tensor * values, AllocateRows(context, output, shape));
  TextBudget budget(context);
  for (int64_t i = 0; i < std::ssize(rows_); ++i) {
    if (!rows_[i].exists()) {
      if (is_required)
        return InvalidArgument("example ", i,
                               " lacks it, and it has no default");
      RETURN_IF_ERROR(Repeat(fallback, 1, *values, i * width, budget));
    } else if (rows_[i].size() != width) {
      return InvalidArgument("example ", i, " has ", rows_[i].size(),
                             " values, but the shape ", shape, " takes ",
                             width);
    }
    rows_[i].CopyTo(*values, i * width);
  }
  return absl::OkStatus();
}

absl::Status FeatureColumn::SetPadded(KernelContext& context, int output,
                                      const Shape& item_shape,
                                      const Tensor& padding) const {
  if (padding.num_elements() != 1) {
    return InvalidArgument(
        "its length varies, so its default must be one value to pad with, not ",
        padding.Describe());
  }
  const int64_t item_size = item_shape.num_elements();
  for (int64_t i = 0; i < std::ssize(rows_); ++i) {
    const int64_t size = rows_[i].size();
    if (size > 0 && (item_size == 0 || size % item_size != 0)) {
      return InvalidArgument("example ", i, " has ", size,
                             " values, which do not make whole items of shape ",
                             item_shape);
    }
  }
  Shape row_shape = item_shape;
  row_shape.Insert(0, longest_row_ == 0 ? 0 : longest_row_ / item_size);
  ASSIGN_OR_RETURN(Tensor * values, AllocateRows(context, output, row_shape));
  TextBudget budget(context);
  int64_t first = 0;
  for (const FeatureValues& row : rows_) {
    row.CopyTo(*values, first);
    RETURN_IF_ERROR(Repeat(padding, longest_row_ - row.size(), *values,
                           first + row.size(), budget));
    first += longest_row_;
  }
  return absl::OkStatus();
}

absl::Status FeatureColumn::SetSparse(KernelContext& context,
                                      int indices_output, int values_output,
                                      int shape_output) const {
  const int64_t rank = is_batched_ ? 2 : 1;
  ASSIGN_OR_RETURN(Tensor * indices,
                   context.AllocateOutput(indices_output, DType::kInt64,
                                          {num_values_, rank}));
  auto* index = indices->mutable_data<int64_t>();
  for (int64_t i = 0; i < std::ssize(rows_); ++i) {
    for (int64_t j = 0; j < rows_[i].size(); ++j) {
      if (is_batched_) *index++ = i;
      *index++ = j;
    }
  }
  ASSIGN_OR_RETURN(Tensor * shape,
                   context.AllocateOutput(shape_output, DType::kInt64, {rank}));
  if (is_batched_) shape->mutable_data<int64_t>()[0] = std::ssize(rows_);
  shape->mutable_data<int64_t>()[rank - 1] = longest_row_;
  return SetValues(context, values_output);
}

absl::Status FeatureColumn::SetRagged(KernelContext& context, int values_output,
                                      int splits_output,
                                      DType splits_dtype) const {
  RETURN_IF_ERROR(SetValues(context, values_output));
  ASSIGN_OR_RETURN(
      Tensor * splits,
      context.AllocateOutput(splits_output, splits_dtype,
                             {is_batched_ ? std::ssize(rows_) + 1 : 0}));
  if (!is_batched_) return absl::OkStatus();
  return VisitDType(kIndexTypes, splits_dtype, [&]<typename T>() {
    if (num_values_ > std::numeric_limits<T>::max())
      return InvalidArgument(num_values_, " values need int64 splits");
    T* split = splits->mutable_data<T>();
    split[0] = 0;
    for (size_t i = 0; i < rows_.size(); ++i)
      split[i + 1] = split[i] + rows_[i].size();
    return absl::OkStatus();
  });
}

absl::StatusOr<Tensor*> FeatureColumn::AllocateRows(KernelContext& context,
                                                    int output,
                                                    Shape row_shape) const {
  if (is_batched_) row_shape.Insert(0, std::ssize(rows_));
  return context.AllocateOutput(output, dtype_, row_shape);
}

absl::Status FeatureColumn::SetValues(KernelContext& context,
                                      int output) const {
  ASSIGN_OR_RETURN(Tensor * values,
                   context.AllocateOutput(output, dtype_, {num_values_}));
  int64_t first = 0;
  for (const FeatureValues& row : rows_) {
    row.CopyTo(*values, first);
    first += row.size();
  }
  return absl::OkStatus();
}

}  // namespace stepscope
