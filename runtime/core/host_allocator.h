// Main memory, under a limit.
//
// Freed blocks are kept by size class, so a warm step reuses pages that are
// already mapped, and most recently used first, so they are often still cached.

#ifndef STEPSCOPE_RUNTIME_CORE_HOST_ALLOCATOR_H_
#define STEPSCOPE_RUNTIME_CORE_HOST_ALLOCATOR_H_

#include <array>
#include <functional>
#include <mutex>
#include <vector>

#include "runtime/core/allocator.h"

namespace stepscope {

struct AllocationEvent {
  // When it happened, on the steady clock.
  int64_t nanos;
  const void* block;
  // Negative when the block is freed.
  int64_t bytes;
};

// While an AllocationLog lives, every allocation and free by this thread, from
// any allocator, is appended to `events`. A null `events` pauses the recording
// of an enclosing log.
class AllocationLog {
 public:
  explicit AllocationLog(std::vector<AllocationEvent>* events);
  AllocationLog(const AllocationLog&) = delete;
  AllocationLog& operator=(const AllocationLog&) = delete;
  ~AllocationLog();

  // Allocators call this for every allocation and free. `bytes` is negative
  // when the block is freed.
  static void Note(const void* block, int64_t bytes);

 private:
  std::vector<AllocationEvent>* const outer_;
};

// The error for a request that would pass the limit.
absl::Status OutOfMemory(size_t bytes, int64_t in_use, int64_t limit);

class BlockCache;
class MemoryPressureHandler;

class HostAllocator final : public Allocator {
 public:
  explicit HostAllocator(int64_t bytes_limit) : limit_(bytes_limit) {}
  // Makes an allocator with blocks and a count of its own, all of whose bytes
  // also count against the limit of `parent`. The parent must outlive it. It
  // takes no BlockCache.
  explicit HostAllocator(Allocator* parent)
      : limit_(parent->bytes_limit()),
        parent_(dynamic_cast<HostAllocator*>(parent)) {}
  HostAllocator(const HostAllocator&) = delete;
  HostAllocator& operator=(const HostAllocator&) = delete;
  ~HostAllocator() override { ReleaseSpareBlocks(); }

  std::string_view name() const override { return "cpu"; }
  absl::StatusOr<void*> Allocate(size_t bytes) override;
  void Free(void* block, size_t bytes) override;
  int64_t bytes_in_use() const override;
  int64_t bytes_limit() const override { return limit_; }

  // Counts memory that comes from the heap, such as the characters of strings,
  // as in use. A negative amount gives it back, which never fails. Most callers
  // want a MemoryCharge.
  absl::Status Charge(int64_t bytes);

  // Returns the most bytes that were in use at once since the last
  // ReleaseSpareBlocks.
  int64_t peak_bytes_in_use() const;

  // Gives the blocks that are not in use back to the system.
  void ReleaseSpareBlocks();

 private:
  friend class BlockCache;
  friend class MemoryPressureHandler;

  // A free block stores the link to the next free block of its size class.
  struct SpareBlock {
    SpareBlock* next;
  };

  // There are at most 32 size classes for each power of two.
  static constexpr int kSizeClasses = 32 * 64;

  // Returns with the lock held and at least `bytes` left under the limit, or
  // fails.
  absl::Status MakeRoom(int64_t bytes, std::unique_lock<std::mutex>& lock);
  bool CallPressureHandlers();
  absl::StatusOr<void*> TakeBlock(size_t bytes);
  absl::Status ChargeParent(int64_t bytes);
  void CountLocked(int64_t bytes);
  void ReleaseSpareBlocksLocked();
  // Returns the calling thread's cache for this allocator, or null.
  BlockCache* OwnCache() const;
  void TakeBackLocked(BlockCache& cache);

  const int64_t limit_;
  HostAllocator* const parent_ = nullptr;
  mutable std::mutex mutex_;
  std::array<SpareBlock*, kSizeClasses> spare_ = {};
  int64_t bytes_in_use_ = 0;
  int64_t bytes_spare_ = 0;
  int64_t peak_bytes_in_use_ = 0;

  // Never taken while `mutex_` is held.
  std::mutex handlers_mutex_;
  std::vector<const MemoryPressureHandler*> handlers_;
};

// Lets a cache, such as a session's plans, free memory on demand. While a
// MemoryPressureHandler lives, an allocation that would exceed the limit first
// calls `release_memory`, again and again until there is room or the function
// returns false. The call may come from any thread, and must allocate no
// tensor. A MemoryPressureHandler has no effect unless `allocator` is a
// HostAllocator.
class MemoryPressureHandler {
 public:
  MemoryPressureHandler(Allocator& allocator,
                        std::function<bool()> release_memory);
  MemoryPressureHandler(const MemoryPressureHandler&) = delete;
  MemoryPressureHandler& operator=(const MemoryPressureHandler&) = delete;
  ~MemoryPressureHandler();

 private:
  friend class HostAllocator;

  HostAllocator* const allocator_;
  const std::function<bool()> release_memory_;
};

// While a BlockCache lives, the small blocks that this thread frees are kept
// for this thread to reuse, so that most of a step's tensors need no lock. The
// cached blocks count as in use until the cache is destroyed. A BlockCache has
// no effect if the thread already has one, or if `allocator` is not a
// HostAllocator.
class BlockCache {
 public:
  explicit BlockCache(Allocator& allocator);
  BlockCache(const BlockCache&) = delete;
  BlockCache& operator=(const BlockCache&) = delete;
  ~BlockCache();

 private:
  friend class HostAllocator;

  // The size classes for blocks of up to 64 KiB.
  static constexpr int kSizeClasses = 60;
  static constexpr int64_t kMaxBytes = 1 << 20;

  HostAllocator* const allocator_;
  std::array<HostAllocator::SpareBlock*, kSizeClasses> spare_ = {};
  int64_t bytes_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CORE_HOST_ALLOCATOR_H_
