// What a replay needs if it has an If or a While: a check that the GPU runs
// conditional graph nodes rightly, and a way to stop an endless loop.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_DEVICE_LOOPS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_DEVICE_LOOPS_H_

#include <memory>

#include "runtime/devices/accelerator.h"
#include "runtime/devices/gpu/commands/bound_commands.h"

namespace stepscope {

// Replays a tiny loop that has a branch. An error says what went wrong.
absl::Status CheckConditionalNodes(Gpu& gpu);

class LoopStopper {
 public:
  // The program has a stop flag, and outlives the result.
  static absl::StatusOr<LoopStopper> Create(const BoundCommands& bound);

  // Waits for the compute stream. Cancelling ends the program's loops, and is
  // then returned as the error.
  absl::Status Wait(Cancellation& cancellation);

 private:
  LoopStopper(Gpu& gpu, const void* flag, std::unique_ptr<Stream> stream)
      : gpu_(&gpu), flag_(flag), stream_(std::move(stream)) {}

  Gpu* gpu_;
  const void* flag_;
  // The flag is set on this stream, while the loop holds up the compute stream.
  std::unique_ptr<Stream> stream_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_DEVICE_LOOPS_H_
