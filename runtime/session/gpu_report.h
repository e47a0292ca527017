// Tells the caller of a step what that step asked of its GPUs.

#ifndef STEPSCOPE_RUNTIME_SESSION_GPU_REPORT_H_
#define STEPSCOPE_RUNTIME_SESSION_GPU_REPORT_H_

#include "runtime/executor/gpu_step_log.h"
#include "runtime/executor/regions/region_kernel.h"
#include "runtime/session/step_plan.h"

namespace stepscope {

// The step has ended, and its log was counted.
GpuStepReport ReportGpuStep(const PlanRegions& regions, GpuStepLog& log);

// The report's notes on what ran a slower way. It has none if the step was one
// or more whole replays of the fastest kernels.
std::vector<std::string> FallbacksOf(const GpuStepReport& report);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_GPU_REPORT_H_
