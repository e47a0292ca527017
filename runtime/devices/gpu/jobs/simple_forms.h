// The simple form of a program's operations: the jobs and library calls that
// also serve open shapes. It is the way back from a generated kernel or a
// library plan, and the reference that those are checked against.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_JOBS_SIMPLE_FORMS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_JOBS_SIMPLE_FORMS_H_

#include "runtime/devices/gpu/jobs/strided_jobs.h"
#include "runtime/devices/gpu/program/operations.h"

namespace stepscope {

// Computes `result`, which is dense and aligned for a library. A View only
// copies its operand, which must have the view's own strides. The operation is
// no Parameter, Constant or Jobs, and has one result. UNIMPLEMENTED means that
// no job or library takes it.
absl::Status LaunchSimpleForm(JobLauncher& jobs, const GpuOperation& operation,
                              absl::Span<const StridedArray> operands,
                              const StridedArray& result);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_JOBS_SIMPLE_FORMS_H_
