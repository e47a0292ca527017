// A program with its schedule, and with the kernel or plan that each group has
// been found to run best on.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_SCHEDULED_PROGRAM_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_SCHEDULED_PROGRAM_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtime/devices/gpu/program/schedule.h"
#include "runtime/devices/work/kernel_source.h"
#include "runtime/devices/work/library_calls.h"

namespace stepscope {

// A loaded kernel for a GeneratedGroup, or a routine for a LibraryGroup.
struct FastForm {
  std::shared_ptr<const Routine> routine;
  std::shared_ptr<const LoadedKernel> kernel;
  // These three are the GeneratedKernel's.
  std::string kernel_name;
  int64_t scratch_bytes = 0;
  int64_t counter_bytes = 0;
};

struct ScheduledProgram {
  GpuProgram program;
  Schedule schedule;
  // By the index in schedule.groups. The other groups run in simple form.
  std::map<size_t, std::shared_ptr<const FastForm>> fast_forms;
  // For the bodies of If, While and Scan. A body that has none runs in simple
  // form.
  std::map<const GpuProgram*, std::unique_ptr<ScheduledProgram>> bodies;
  // Whole sentences on what fell back, here or in a body.
  std::vector<std::string> fallbacks;
};

inline ScheduledProgram InSimpleForm(const GpuProgram& program) {
  return {program, ScheduleSimply(program)};
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_SCHEDULED_PROGRAM_H_
