// A list of bound commands as one CUDA graph, which holds their addresses of
// the time when it was captured.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_CAPTURED_COMMANDS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_CAPTURED_COMMANDS_H_

#include <memory>

#include "runtime/devices/gpu/commands/bound_commands.h"
#include "runtime/devices/gpu/gpu_trace.h"

namespace stepscope {

class CapturedCommands {
 public:
  // The list is one of `bound`'s, which must outlive the result.
  static absl::StatusOr<CapturedCommands> Capture(const BoundCommands& bound,
                                                  const CommandList& list);

  // Learns which records a replay gives. A tracer must be active, and the list
  // has no If or While.
  absl::Status PrepareTracing();
  // Whether a trace has found other records than those.
  bool has_mismatched() const {
    return expected_ != nullptr && expected_->has_mismatched;
  }

  // If the observer has a trace, PrepareTracing must have succeeded.
  absl::Status Replay(const DeviceObserver* observer) const;

 private:
  CapturedCommands(Stream& stream, const CommandList& list)
      : stream_(&stream), list_(&list) {}

  Stream* stream_;
  const CommandList* list_;
  // Null if there is nothing to launch.
  std::unique_ptr<CapturedWork> graph_;
  std::shared_ptr<ExpectedReplay> expected_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_CAPTURED_COMMANDS_H_
