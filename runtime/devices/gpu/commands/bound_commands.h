// A CommandProgram whose buffers have memory on one GPU, and whose commands
// have their work for the present addresses. It launches a list one by one.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_BOUND_COMMANDS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_BOUND_COMMANDS_H_

#include <memory>
#include <vector>

#include "runtime/core/cancellation.h"
#include "runtime/devices/gpu/commands/command.h"

namespace stepscope {

class Gpu;

class BoundCommands {
 public:
  // Allocates the memory and queues the setup. The GPU must outlive the result.
  static absl::StatusOr<std::unique_ptr<BoundCommands>> Create(
      Gpu& gpu, CommandProgram program);
  // Waits for the GPU, which may still use the kernels and routines.
  ~BoundCommands();

  Gpu& gpu() const { return gpu_; }
  const CommandProgram& program() const { return program_; }
  int64_t arena_bytes() const { return arena_bytes_; }

  // Returns whether an address differs from that of the call before. It keeps
  // only the addresses.
  absl::StatusOr<bool> Bind(absl::Span<const Tensor> parameters);

  const void* AddressOf(Place place) const;
  // The place is in no parameter.
  Tensor TensorAt(Place place, DType dtype, const Shape& shape) const;

  // The host reads the conditions of If and While. `observer` may be null.
  absl::Status LaunchOneByOne(const CommandList& list,
                              const DeviceObserver* observer,
                              const Cancellation& cancellation);

 private:
  BoundCommands(Gpu& gpu, CommandProgram program);

  absl::Status Allocate();
  absl::Status BindList(CommandList& list, const std::vector<bool>& is_moved);
  absl::Status LaunchWork(const Command& command,
                          const DeviceObserver* observer);
  absl::StatusOr<int32_t> ReadCondition(const Command& command,
                                        const DeviceObserver* observer);

  Gpu& gpu_;
  CommandProgram program_;
  // By buffer, for those that have memory of their own.
  std::vector<std::shared_ptr<const Tensor>> memory_;
  std::vector<const std::byte*> addresses_;
  int64_t arena_bytes_ = 0;
  bool is_bound_ = false;
};

// The span, without its times, of one of a command's launches.
GpuSpan SpanOfLaunch(const Command& command, size_t index);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_BOUND_COMMANDS_H_
