// Checks the indices and the updates of a scatter, and makes its job.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_SCATTER_JOBS_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_SCATTER_JOBS_H_

#include "runtime/kernels/gpu/job_list.h"
#include "runtime/ops/op.h"

namespace stepscope {

// The tuples index `depth` axes of the shape, from `axis` on.
absl::StatusOr<RowPicker> PickerOf(DeviceArray indices, const Shape& shape,
                                   int axis, int64_t depth);

enum class ScatterForm {
  // Each index picks a row on the target's first axis, and has a row of
  // updates.
  kRows,
  // The same, but one scalar may stand for all the updates.
  kRowsOrScalar,
  // The indices' last axis holds tuples. A vector is read as tuples of one.
  kTuples,
};

// The operands are the target, the indices and the updates. The result is
// float32, and already holds the target's elements.
absl::StatusOr<JobList> ScatterJobs(ScatterJob::Mode mode, ScatterForm form,
                                    const Shape& target,
                                    const TensorType& indices,
                                    const TensorType& updates);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_SCATTER_JOBS_H_
