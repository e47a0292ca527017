#include "runtime/kernels/sparse/ragged_tensor.h"

namespace stepscope {

absl::StatusOr<RaggedTensor> RaggedTensor::At(const KernelContext& context,
                                              int ragged_rank) {
  RaggedTensor ragged = {std::vector<Dims>(ragged_rank),
                         context.input(ragged_rank)};
  if (ragged_rank == 0) return ragged;
  if (ragged.values.rank() == 0)
    return InvalidArgument(
        "the values of a ragged tensor must not be a scalar");
  int64_t count = ragged.values.dim(0);
  for (int level = ragged_rank - 1; level >= 0; --level) {
    ASSIGN_OR_RETURN(ragged.splits[level],
                     RowSplitsOf(context.input(level), count));
    count = std::ssize(ragged.splits[level]) - 1;
  }
  return ragged;
}

absl::Status RaggedTensor::SetOutputs(KernelContext& context,
                                      DType splits_dtype) const {
  if (context.num_outputs() != std::ssize(splits) + 1)
    return InvalidArgument("the result has the ragged rank ", splits.size(),
                           ", not ", context.num_outputs() - 1);
  for (int level = 0; level < std::ssize(splits); ++level)
    RETURN_IF_ERROR(SetOutputToIntegers(context, level, splits_dtype,
                                        {std::ssize(splits[level])},
                                        splits[level]));
  context.SetOutput(context.num_outputs() - 1, values);
  return absl::OkStatus();
}

void RaggedTensor::Unflatten(absl::Span<const int64_t> dims) {
  int64_t count = 1;
  for (size_t axis = 1; axis < dims.size(); ++axis) {
    count *= dims[axis - 1];
    Dims& level = *splits.emplace(splits.begin() + axis - 1, count + 1);
    for (int64_t row = 0; row <= count; ++row) level[row] = row * dims[axis];
  }
}

}  // namespace stepscope
