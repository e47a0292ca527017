// The command that launches a group's generated kernel or library plan.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_FAST_COMMAND_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_FAST_COMMAND_H_

#include <memory>
#include <vector>

#include "runtime/devices/gpu/commands/command_builder.h"
#include "runtime/devices/gpu/commands/scheduled_program.h"

namespace stepscope {

// Adds the command, and returns the new buffers of the group's outputs. The
// inputs are aligned for a library. The program and the group must last until
// the builder has finished.
std::vector<Place> AddFastForm(CommandBuilder& commands,
                               const GpuProgram& program, const Group& group,
                               const std::shared_ptr<const FastForm>& form,
                               std::vector<Place> inputs);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_FAST_COMMAND_H_
