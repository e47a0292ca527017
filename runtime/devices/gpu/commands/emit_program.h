// Turns a scheduled program into commands.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_EMIT_PROGRAM_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_EMIT_PROGRAM_H_

#include "runtime/devices/gpu/commands/command.h"
#include "runtime/devices/gpu/commands/scheduled_program.h"

namespace stepscope {

class Gpu;

// UNIMPLEMENTED means that an operation has no simple form on this GPU.
absl::StatusOr<CommandProgram> EmitProgram(Gpu& gpu,
                                           const ScheduledProgram& scheduled);

// Returns the `launch` of a group's fast form. It takes the addresses of the
// group's inputs, of the kernel's counters if it has any, and of the outputs.
gpu_op::Jobs::Launch LaunchOfFastForm(const GpuProgram& program,
                                      const Group& group,
                                      std::shared_ptr<const FastForm> form);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_EMIT_PROGRAM_H_
