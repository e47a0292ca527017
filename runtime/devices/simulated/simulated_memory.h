// The memory of all simulated GPUs, and the pinned memory beside them.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SIMULATED_MEMORY_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SIMULATED_MEMORY_H_

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/devices/simulated/contexts.h"
#include "runtime/devices/simulated/late_queue.h"
#include "runtime/devices/simulated/simulated_platform.h"

namespace stepscope {

// Thread-safe.
class SimulatedMemory {
 public:
  explicit SimulatedMemory(std::shared_ptr<SimulatedMachine> machine);

  SimulatedMachine& machine() const { return *machine_; }
  Contexts& contexts() const { return contexts_; }

  absl::StatusOr<int64_t> FreeBytes(int ordinal);
  // Unlike FreeBytes, this does not open the GPU.
  int64_t UsedBytes(int ordinal);

  // If there is a queue, blocks are freed in its order.
  std::unique_ptr<BlockSource> NewSource(int ordinal, MemoryKind kind,
                                         LateQueue* queue);

  // Whether the stretch lies in one block, which is pinned or else on a GPU.
  bool Holds(const void* address, int64_t bytes, bool is_pinned);

  // Returns the host's address for a stretch for which Holds must be true.
  void* Checked(const void* address, int64_t bytes, bool is_pinned);

 private:
  class Source;
  struct Block {
    int ordinal;
    MemoryKind kind;
    int64_t bytes;
  };

  absl::StatusOr<void*> Take(int ordinal, MemoryKind kind, int64_t bytes);
  void GiveBack(void* address);
  void Count(const Block& block, int sign);

  const std::shared_ptr<SimulatedMachine> machine_;
  mutable Contexts contexts_;
  std::mutex mutex_;
  std::vector<int64_t> used_;
  std::map<const void*, Block> blocks_;
  // A dry GPU's blocks are addresses with nothing behind them.
  uintptr_t next_dry_address_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SIMULATED_MEMORY_H_
