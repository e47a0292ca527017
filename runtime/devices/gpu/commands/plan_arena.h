// Gives a list's temporaries their offsets in one arena, and each command the
// commands that it waits for. Memory is reused where that makes no command wait
// longer, so that independent branches overlap, unless the arena would then be
// much larger than it need be.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_PLAN_ARENA_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_PLAN_ARENA_H_

#include "absl/container/flat_hash_set.h"
#include "runtime/devices/gpu/commands/command.h"

namespace stepscope {

// Puts the buffers of both sets inside `arena`, and sets that buffer's size.
// Those in `lasting` keep their contents when the list ends.
void PlanArena(CommandList& list, std::vector<Buffer>& buffers, BufferId arena,
               const absl::flat_hash_set<BufferId>& passing,
               const absl::flat_hash_set<BufferId>& lasting);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_PLAN_ARENA_H_
