// Scans and searches along one axis of a tensor that is not empty. Each list's
// only operand is that tensor.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_AXIS_JOBS_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_AXIS_JOBS_H_

#include "runtime/kernels/gpu/job_list.h"
#include "runtime/ops/op.h"

namespace stepscope {

// `attrs` are those of Cumsum or Cumprod.
JobList ScanJobs(ScalarOp join, const Attrs& attrs, const TensorType& x,
                 int axis);

// Finds the first place of the greatest of sign * x.
JobList ArgExtremeJobs(int sign, const TensorType& x, int axis,
                       DType place_type);

// The results are the k highest values on the last axis, and their places.
absl::StatusOr<JobList> TopKJobs(const TensorType& x, int64_t k,
                                 DType place_type);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_AXIS_JOBS_H_
