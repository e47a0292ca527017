#include "tools/bench/heap_counter.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

std::atomic<int64_t> allocations = 0;

void* Counted(size_t bytes, size_t alignment) {
  allocations.fetch_add(1, std::memory_order_relaxed);
  void* block = nullptr;
  return posix_memalign(&block, std::max(alignment, alignof(std::max_align_t)),
                        bytes) == 0
             ? block
             : nullptr;
}

void* OrThrow(void* block) {
  return block != nullptr ? block : throw std::bad_alloc();
}

}  // namespace

// The standard library's other forms of operator new call these.
// AddressSanitizer's forms do not, so every form that pairs with a replaced
// form is replaced here too.
void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return Counted(bytes, 1);
}
void* operator new(size_t bytes) { return OrThrow(Counted(bytes, 1)); }
void* operator new(size_t bytes, std::align_val_t alignment) {
  return OrThrow(Counted(bytes, static_cast<size_t>(alignment)));
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*bytes*/) noexcept {
  std::free(block);
}
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept {
  std::free(block);
}
void operator delete(void* block, size_t /*bytes*/,
                     std::align_val_t /*alignment*/) noexcept {
  std::free(block);
}

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming):
// the linker's name.
extern "C" void* __wrap_aligned_alloc(size_t alignment, size_t bytes) {
  return Counted(bytes, alignment);
}

namespace stepscope {

int64_t HeapAllocations() { return allocations.load(); }

}  // namespace stepscope
