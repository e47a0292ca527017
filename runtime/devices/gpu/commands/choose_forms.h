// Schedules a program, and finds a generated kernel or a library plan for each
// group. A group that gets none runs on the simple kernels.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_CHOOSE_FORMS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_CHOOSE_FORMS_H_

#include "runtime/core/cancellation.h"
#include "runtime/devices/gpu/checks/form_finder.h"
#include "runtime/devices/gpu/commands/scheduled_program.h"
#include "runtime/devices/gpu/program/compile_options.h"

namespace stepscope {

// The GPU is open. This fails only if it is cancelled or the GPU is broken.
absl::StatusOr<ScheduledProgram> ScheduleAndChooseForms(
    Gpu& gpu, const GpuProgram& program, const CompileOptions& options,
    Checks checks, const Cancellation& cancellation);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_CHOOSE_FORMS_H_
