#include "runtime/core/host_allocator.h"

#include <malloc.h>
#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdlib>
#include <new>
#include <utility>

#include "absl/strings/str_cat.h"
#include "runtime/core/machine.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

// Spare blocks may exceed twice the peak by this much before they are released.
constexpr int64_t kSpareSlackBytes = int64_t{64} << 20;

constexpr size_t kMaxSmallBytes = size_t{64} << 10;
constexpr size_t kMinHugeBytes = size_t{32} << 20;

struct SizeClass {
  int index;
  int64_t bytes;
};

// Rounds up to a multiple of kAlignment, and by at most a quarter. A huge block
// is seldom reused for another size, so it is rounded by at most a 32nd.
SizeClass SizeClassOf(size_t bytes) {
  // Leaves room for a tensor's header, so that a tensor whose size is a round
  // number just fits its class.
  const size_t head = bytes > kMaxSmallBytes + kAlignment ? kAlignment : 0;
  const size_t last = std::max(bytes - head, kAlignment) - 1;
  const int precision = last < kMinHugeBytes ? 2 : 5;
  const int shift = std::max<int>(std::bit_width(last) - 1 - precision,
                                  std::countr_zero(kAlignment));
  const size_t steps = last >> shift;
  const size_t rounded = (steps + 1) << shift;
  return {static_cast<int>((static_cast<size_t>(shift) << precision) + steps),
          static_cast<int64_t>(rounded +
                               (rounded > kMaxSmallBytes ? kAlignment : 0))};
}

thread_local std::vector<AllocationEvent>* logged_events = nullptr;
thread_local BlockCache* block_cache = nullptr;

}  // namespace

absl::Status OutOfMemory(size_t bytes, int64_t in_use, int64_t limit) {
  return absl::ResourceExhaustedError(absl::StrCat(
      "out of memory: ", bytes, " more bytes are needed, while tensors hold ",
      in_use, " of at most ", limit));
}

void AllocationLog::Note(const void* block, int64_t bytes) {
  if (logged_events == nullptr) return;
  const std::chrono::nanoseconds now =
      std::chrono::steady_clock::now().time_since_epoch();
  logged_events->push_back({now.count(), block, bytes});
}

AllocationLog::AllocationLog(std::vector<AllocationEvent>* events)
    : outer_(std::exchange(logged_events, events)) {}

AllocationLog::~AllocationLog() { logged_events = outer_; }

absl::StatusOr<void*> HostAllocator::Allocate(size_t bytes) {
  if (bytes > static_cast<size_t>(limit_))
    return OutOfMemory(bytes, bytes_in_use(), limit_);
  const SizeClass size = SizeClassOf(bytes);
  BlockCache* cache = OwnCache();
  if (cache != nullptr && size.index < BlockCache::kSizeClasses &&
      cache->spare_[size.index] != nullptr) {
    SpareBlock* block = cache->spare_[size.index];
    ASAN_UNPOISON_MEMORY_REGION(block, std::max(bytes, sizeof(SpareBlock)));
    cache->spare_[size.index] = block->next;
    cache->bytes_ -= size.bytes;
    AllocationLog::Note(block, size.bytes);
    return block;
  }
  RETURN_IF_ERROR(ChargeParent(size.bytes));
  absl::StatusOr<void*> block = TakeBlock(bytes);
  if (!block.ok()) ChargeParent(-size.bytes).IgnoreError();
  return block;
}

absl::Status HostAllocator::ChargeParent(int64_t bytes) {
  return parent_ != nullptr ? parent_->Charge(bytes) : absl::OkStatus();
}

absl::StatusOr<void*> HostAllocator::TakeBlock(size_t bytes) {
  const SizeClass size = SizeClassOf(bytes);
  std::unique_lock lock(mutex_);
  RETURN_IF_ERROR(MakeRoom(size.bytes, lock));

  void* block = spare_[size.index];
  if (block != nullptr) {
    ASAN_UNPOISON_MEMORY_REGION(block, std::max(bytes, sizeof(SpareBlock)));
    spare_[size.index] = spare_[size.index]->next;
    bytes_spare_ -= size.bytes;
  } else {
    // Shapes that keep changing would otherwise fill every size class.
    if (bytes_spare_ > limit_ - bytes_in_use_ - size.bytes ||
        bytes_spare_ > 2 * peak_bytes_in_use_ + kSpareSlackBytes) {
      ReleaseSpareBlocksLocked();
    }
    block = std::aligned_alloc(kAlignment, size.bytes);
    if (block == nullptr) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "out of memory: the system refused ", size.bytes, " more bytes"));
    }
  }
  CountLocked(size.bytes);
  AllocationLog::Note(block, size.bytes);
  return block;
}

absl::Status HostAllocator::Charge(int64_t bytes) {
  if (bytes > limit_) return OutOfMemory(bytes, bytes_in_use(), limit_);
  // What fits under the parent's limit fits here too.
  RETURN_IF_ERROR(ChargeParent(bytes));
  std::unique_lock lock(mutex_);
  RETURN_IF_ERROR(MakeRoom(bytes, lock));
  if (bytes_spare_ > limit_ - bytes_in_use_ - bytes) ReleaseSpareBlocksLocked();
  CountLocked(bytes);
  return absl::OkStatus();
}

absl::Status HostAllocator::MakeRoom(int64_t bytes,
                                     std::unique_lock<std::mutex>& lock) {
  for (bool may_ask = true; bytes > limit_ - bytes_in_use_;) {
    if (BlockCache* cache = OwnCache()) TakeBackLocked(*cache);
    if (bytes <= limit_ - bytes_in_use_) break;
    if (!may_ask) return OutOfMemory(bytes, bytes_in_use_, limit_);
    lock.unlock();
    may_ask = CallPressureHandlers();
    lock.lock();
  }
  return absl::OkStatus();
}

bool HostAllocator::CallPressureHandlers() {
  // What a cache frees is no part of the node that is running.
  const AllocationLog unrecorded(nullptr);
  const std::lock_guard lock(handlers_mutex_);
  return std::ranges::any_of(handlers_,
                             [](const MemoryPressureHandler* handler) {
                               return handler->release_memory_();
                             });
}

void HostAllocator::CountLocked(int64_t bytes) {
  bytes_in_use_ += bytes;
  peak_bytes_in_use_ = std::max(peak_bytes_in_use_, bytes_in_use_);
}

MemoryPressureHandler::MemoryPressureHandler(
    Allocator& allocator, std::function<bool()> release_memory)
    : allocator_(dynamic_cast<HostAllocator*>(&allocator)),
      release_memory_(std::move(release_memory)) {
  if (allocator_ == nullptr) return;
  const std::lock_guard lock(allocator_->handlers_mutex_);
  allocator_->handlers_.push_back(this);
}

MemoryPressureHandler::~MemoryPressureHandler() {
  if (allocator_ == nullptr) return;
  const std::lock_guard lock(allocator_->handlers_mutex_);
  std::erase(allocator_->handlers_, this);
}

void HostAllocator::Free(void* block, size_t bytes) {
  const SizeClass size = SizeClassOf(bytes);
  AllocationLog::Note(block, -size.bytes);
  const auto keep_in = [&](SpareBlock*& list) {
    list = new (block) SpareBlock{list};
    ASAN_POISON_MEMORY_REGION(list + 1, size.bytes - sizeof(SpareBlock));
  };
  if (BlockCache* cache = OwnCache(); cache != nullptr &&
                                      size.index < BlockCache::kSizeClasses &&
                                      cache->bytes_ < BlockCache::kMaxBytes) {
    keep_in(cache->spare_[size.index]);
    cache->bytes_ += size.bytes;
    return;
  }
  std::unique_lock lock(mutex_);
  keep_in(spare_[size.index]);
  bytes_in_use_ -= size.bytes;
  bytes_spare_ += size.bytes;
  lock.unlock();
  ChargeParent(-size.bytes).IgnoreError();
}

BlockCache* HostAllocator::OwnCache() const {
  return block_cache != nullptr && block_cache->allocator_ == this ? block_cache
                                                                   : nullptr;
}

void HostAllocator::TakeBackLocked(BlockCache& cache) {
  for (int index = 0; index < BlockCache::kSizeClasses; ++index) {
    while (SpareBlock* block = cache.spare_[index]) {
      cache.spare_[index] = block->next;
      block->next = std::exchange(spare_[index], block);
    }
  }
  bytes_in_use_ -= cache.bytes_;
  bytes_spare_ += std::exchange(cache.bytes_, 0);
}

BlockCache::BlockCache(Allocator& allocator)
    : allocator_(block_cache == nullptr
                     ? dynamic_cast<HostAllocator*>(&allocator)
                     : nullptr) {
  if (allocator_ != nullptr) block_cache = this;
}

BlockCache::~BlockCache() {
  if (allocator_ == nullptr) return;
  block_cache = nullptr;
  const std::lock_guard lock(allocator_->mutex_);
  allocator_->TakeBackLocked(*this);
}

int64_t HostAllocator::bytes_in_use() const {
  const std::lock_guard lock(mutex_);
  return bytes_in_use_;
}

int64_t HostAllocator::peak_bytes_in_use() const {
  const std::lock_guard lock(mutex_);
  return peak_bytes_in_use_;
}

void HostAllocator::ReleaseSpareBlocks() {
  {
    const std::lock_guard lock(mutex_);
    ReleaseSpareBlocksLocked();
    peak_bytes_in_use_ = bytes_in_use_;
  }
  malloc_trim(0);
}

void HostAllocator::ReleaseSpareBlocksLocked() {
  for (SpareBlock*& first : spare_) {
    while (first != nullptr) std::free(std::exchange(first, first->next));
  }
  bytes_spare_ = 0;
}

Allocator& DefaultAllocator() {
  static auto* const allocator = new HostAllocator(UsableMemoryBytes());
  return *allocator;
}

}  // namespace stepscope
