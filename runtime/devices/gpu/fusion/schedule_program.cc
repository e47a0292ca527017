#include "runtime/devices/gpu/fusion/schedule_program.h"

namespace stepscope {

GpuProgram PrepareProgram(const GpuProgram& program,
                          const CompileOptions& /*options*/) {
  return program;
}

Schedule ScheduleProgram(const GpuProgram& program,
                         const CompileOptions& /*options*/,
                         absl::FunctionRef<bool(const Group&)> /*accepts*/) {
  return ScheduleSimply(program);
}

}  // namespace stepscope
