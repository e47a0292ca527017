// Decides how a program runs: which values each library call and each generated
// kernel computes. None of this needs a GPU.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_FUSION_SCHEDULE_PROGRAM_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_FUSION_SCHEDULE_PROGRAM_H_

#include "absl/functional/function_ref.h"
#include "runtime/devices/gpu/program/compile_options.h"
#include "runtime/devices/gpu/program/schedule.h"

namespace stepscope {

// Rewrites a program into the form that the libraries run best. The parameters
// and outputs keep their meaning.
GpuProgram PrepareProgram(const GpuProgram& program,
                          const CompileOptions& options);

// Divides a prepared program into groups. `accepts` is asked about each
// LibraryGroup before it is chosen. If it refuses, a group that fuses less is
// tried, and in the end the contraction is a SimpleGroup.
Schedule ScheduleProgram(const GpuProgram& program,
                         const CompileOptions& options,
                         absl::FunctionRef<bool(const Group&)> accepts);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_FUSION_SCHEDULE_PROGRAM_H_
