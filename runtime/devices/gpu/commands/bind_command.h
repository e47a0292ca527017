// Turns a command into the work that a stream takes, by calling its `launch`.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_BIND_COMMAND_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_BIND_COMMAND_H_

#include "absl/functional/function_ref.h"
#include "runtime/devices/gpu/commands/command.h"

namespace stepscope {

class Gpu;

// Sets the command's `calls` and `num_launches` before its buffers have
// addresses, and returns the bytes of scratch memory that it needs.
absl::StatusOr<int64_t> MeasureCommand(Gpu& gpu, Command& command);

// Returns the work of a command that has been measured.
absl::StatusOr<std::vector<Work>> BindCommand(
    const Command& command, absl::FunctionRef<const void*(Place)> address_of,
    const void* scratch);

// The work of a routine, with a workspace in scratch memory.
Work RoutineWork(JobLauncher& jobs, std::shared_ptr<const Routine> routine,
                 const CallOperands& operands);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_BIND_COMMAND_H_
