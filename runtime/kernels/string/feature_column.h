// Gathers one feature from a batch of examples into a dense, sparse or ragged
// tensor.

#ifndef STEPSCOPE_RUNTIME_KERNELS_STRING_FEATURE_COLUMN_H_
#define STEPSCOPE_RUNTIME_KERNELS_STRING_FEATURE_COLUMN_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "runtime/formats/example.h"
#include "runtime/ops/kernel.h"

namespace stepscope {

// The values of one feature in every example of a batch. Valid for as long as
// the batch is.
class FeatureColumn {
 public:
  // Fails if an example has values of a different dtype. If `is_batched` is
  // false, there is a single example, and the outputs have no batch axis.
  static absl::StatusOr<FeatureColumn> Find(const ExampleBatch& examples,
                                            bool is_batched,
                                            std::string_view key, DType dtype);

  // Each of these sets the outputs whose indices it is given.

  // The feature must fill `shape` in every example that has it. An example that
  // lacks the feature gets `fallback`. An empty fallback makes the feature
  // required.
  absl::Status SetDense(KernelContext& context, int output, const Shape& shape,
                        const Tensor& fallback) const;
  // Each example may have any number of items of `item_shape`. Shorter examples
  // are padded to the length of the longest, with the single element of
  // `padding`.
  absl::Status SetPadded(KernelContext& context, int output,
                         const Shape& item_shape, const Tensor& padding) const;
  absl::Status SetSparse(KernelContext& context, int indices_output,
                         int values_output, int shape_output) const;
  absl::Status SetRagged(KernelContext& context, int values_output,
                         int splits_output, DType splits_dtype) const;

 private:
  FeatureColumn(DType dtype, bool is_batched)
      : dtype_(dtype), is_batched_(is_batched) {}

  absl::StatusOr<Tensor*> AllocateRows(KernelContext& context, int output,
                                       Shape row_shape) const;
  absl::Status SetValues(KernelContext& context, int output) const;

  DType dtype_;
  bool is_batched_;
  absl::Span<const FeatureValues> rows_;
  int64_t num_values_ = 0;
  int64_t longest_row_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_STRING_FEATURE_COLUMN_H_
