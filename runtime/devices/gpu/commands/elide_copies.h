// Removes the copies of a command list whose source can be written straight to
// the target. That is how a variable is updated in place, a loop keeps its
// values where they are, and a scatter takes over its operand.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_ELIDE_COPIES_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_ELIDE_COPIES_H_

#include "absl/container/flat_hash_set.h"
#include "runtime/devices/gpu/commands/command.h"

namespace stepscope {

// Only a buffer in `movable`, which nothing uses after the list, may be put
// inside another. Commands are reordered where that lets the readers of a
// target's old contents run first. The list's places then name no moved buffer.
void ElideCopies(CommandList& list, std::vector<Buffer>& buffers,
                 const absl::flat_hash_set<BufferId>& movable);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_ELIDE_COPIES_H_
