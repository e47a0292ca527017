// The simple forms that call cuBLASLt or cuDNN; see simple_forms.h. A 16-bit
// contraction that the library refuses is computed in float32.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_JOBS_LIBRARY_FORMS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_JOBS_LIBRARY_FORMS_H_

#include "runtime/devices/gpu/jobs/strided_jobs.h"
#include "runtime/devices/gpu/program/operations.h"

namespace stepscope {

absl::Status CallMatMul(JobLauncher& jobs, const gpu_op::MatMul& matmul,
                        const StridedArray& a, const StridedArray& b,
                        const StridedArray& result);

absl::Status CallConvolution(JobLauncher& jobs,
                             const gpu_op::Convolution& convolution,
                             const StridedArray& first,
                             const StridedArray& second,
                             const StridedArray& result);

// Computes an average or its gradient.
absl::Status CallAveragePool(JobLauncher& jobs, const gpu_op::Pool& pool,
                             const StridedArray& operand,
                             const StridedArray& result);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_JOBS_LIBRARY_FORMS_H_
