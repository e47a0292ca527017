// Makes a larger or smaller batch from the examples of a given batch.

#ifndef STEPSCOPE_RUNTIME_RUNNER_REBATCH_H_
#define STEPSCOPE_RUNTIME_RUNNER_REBATCH_H_

#include "absl/status/statusor.h"
#include "runtime/core/tensor.h"

namespace stepscope {

// Takes the rows of `batch` in order, and starts over when they run out.
// `batch` must have at least one row.
absl::StatusOr<Tensor> Rebatch(const Tensor& batch, int64_t rows,
                               Allocator& allocator);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_REBATCH_H_
