// Tensors' memory on a GPU, or in pinned host memory, under a limit.
//
// A block is freed while the work that uses it is still queued. That is safe
// because its next user is queued later, on the same stream or behind it.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_POOL_ALLOCATOR_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_POOL_ALLOCATOR_H_

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/core/allocator.h"
#include "runtime/devices/accelerator.h"

namespace stepscope {

class GpuPressureHandler;
class GpuStreams;

// Owned through shared_ptr. It lives on until its last block is freed.
class PoolAllocator final : public Allocator,
                            public std::enable_shared_from_this<PoolAllocator> {
 public:
  struct Settings {
    std::string name;
    int64_t limit_bytes = 0;
    // Blocks are freed together, once so many bytes of them are dead.
    int64_t deferred_bytes = 0;
  };

  // `streams` is null for host memory. With a null `pool`, nothing can be
  // allocated until Supply is called.
  PoolAllocator(Settings settings, std::shared_ptr<GpuStreams> streams,
                std::unique_ptr<BlockSource> pool);
  ~PoolAllocator() override;

  // The limit replaces that of the settings.
  void Supply(std::unique_ptr<BlockSource> pool, int64_t limit_bytes);

  std::string_view name() const override { return settings_.name; }
  absl::StatusOr<void*> Allocate(size_t bytes) override;
  void Free(void* block, size_t bytes) override;
  int64_t bytes_in_use() const override;
  int64_t bytes_limit() const override;

  // Gives the driver what no tensor uses, if the pool is a BestFitPool.
  void ReleaseUnused();

 private:
  friend class GpuPressureHandler;

  absl::StatusOr<void*> TakeBlock(size_t bytes);
  bool CallPressureHandlers();
  void FreeDeadBlocks();
  absl::Status OutOfMemory(size_t bytes, std::string_view why) const;

  Settings settings_;
  const std::shared_ptr<GpuStreams> streams_;
  mutable std::mutex mutex_;
  std::unique_ptr<BlockSource> pool_;
  int64_t bytes_in_use_ = 0;
  std::vector<void*> dead_;
  int64_t dead_bytes_ = 0;
  // Set while any block is in use.
  std::shared_ptr<PoolAllocator> self_;

  // Never taken while `mutex_` is held.
  std::mutex handlers_mutex_;
  std::vector<const GpuPressureHandler*> handlers_;
};

// The same as a MemoryPressureHandler, for a PoolAllocator. The allocator must
// outlive it.
class GpuPressureHandler {
 public:
  GpuPressureHandler(Allocator& pool, std::function<bool()> release_memory);
  GpuPressureHandler(const GpuPressureHandler&) = delete;
  GpuPressureHandler& operator=(const GpuPressureHandler&) = delete;
  ~GpuPressureHandler();

 private:
  friend class PoolAllocator;

  PoolAllocator& pool_;
  const std::function<bool()> release_memory_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_POOL_ALLOCATOR_H_
