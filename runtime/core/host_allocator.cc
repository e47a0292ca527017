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
  const std::lock_guard lock(mutex_);
  if (bytes > static_cast<size_t>(limit_))
    return OutOfMemory(bytes, bytes_in_use_, limit_);
  const SizeClass size = SizeClassOf(bytes);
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
  const std::lock_guard lock(mutex_);
  spare_[size.index] = new (block) SpareBlock{spare_[size.index]};
  ASAN_POISON_MEMORY_REGION(static_cast<SpareBlock*>(block) + 1,
                            size.bytes - sizeof(SpareBlock));
  bytes_in_use_ -= size.bytes;
  bytes_spare_ += size.bytes;
  AllocationLog::Note(block, -size.bytes);
}

int64_t HostAllocator::bytes_in_use() const {
  const std::lock_guard lock(mutex_);
  return bytes_in_use_;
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
