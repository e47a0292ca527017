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

namespace stepscope {
namespace {

// Spare blocks may exceed twice the peak by this much before they are released.
constexpr int64_t kSpareSlackBytes = int64_t{64} << 20;

struct SizeClass {
  int index;
  int64_t bytes;
};

// Rounds up by at most a quarter, and to a multiple of kAlignment.
SizeClass SizeClassOf(size_t bytes) {
  const size_t last = std::max(bytes, kAlignment) - 1;
  const int shift =
      std::max<int>(std::bit_width(last) - 3, std::countr_zero(kAlignment));
  const size_t steps = last >> shift;
  return {static_cast<int>(4 * static_cast<size_t>(shift) + steps),
          static_cast<int64_t>((steps + 1) << shift)};
}

absl::Status OutOfMemory(size_t bytes, int64_t in_use, int64_t limit) {
  return absl::ResourceExhaustedError(absl::StrCat(
      "out of memory: ", bytes, " more bytes are needed, while tensors hold ",
      in_use, " of at most ", limit));
}

thread_local std::vector<AllocationEvent>* logged_events = nullptr;
thread_local BlockCache* block_cache = nullptr;

}  // namespace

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
  const std::lock_guard lock(mutex_);
  if (cache != nullptr && size.bytes > limit_ - bytes_in_use_)
    TakeBackLocked(*cache);
  if (size.bytes > limit_ - bytes_in_use_)
    return OutOfMemory(bytes, bytes_in_use_, limit_);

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
    if (block == nullptr) return OutOfMemory(bytes, bytes_in_use_, limit_);
  }
  bytes_in_use_ += size.bytes;
  peak_bytes_in_use_ = std::max(peak_bytes_in_use_, bytes_in_use_);
  AllocationLog::Note(block, size.bytes);
  return block;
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
  const std::lock_guard lock(mutex_);
  keep_in(spare_[size.index]);
  bytes_in_use_ -= size.bytes;
  bytes_spare_ += size.bytes;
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
