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

// Returns a program that only runs a group's fast form. Its parameters are the
// group's inputs, and its outputs are the group's.
absl::StatusOr<CommandProgram> EmitFastFormAlone(
    Gpu& gpu, const GpuProgram& program, const Group& group,
    const std::shared_ptr<const FastForm>& form);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_EMIT_PROGRAM_H_
