// Filling a very large vector takes longer for its page faults than for its
// elements. This has another thread take those faults in advance.

#ifndef STEPSCOPE_RUNTIME_TRACE_MAPPED_AHEAD_H_
#define STEPSCOPE_RUNTIME_TRACE_MAPPED_AHEAD_H_

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <future>
#include <vector>

namespace stepscope {

// Reserves room for `count` elements, and starts to map its pages. The vector
// may be filled at once, but the result must be destroyed before the vector
// grows beyond that room or is destroyed.
template <typename T>
[[nodiscard]] std::future<void> ReserveMappedAhead(std::vector<T>& elements,
                                                   size_t count) {
  constexpr size_t kBytesWorthAThread = 8 << 20;
  elements.reserve(count);
  const size_t bytes = count * sizeof(T);
  if (bytes < kBytesWorthAThread) return {};
  char* first = reinterpret_cast<char*>(elements.data());
  const size_t skipped = -reinterpret_cast<uintptr_t>(first) % getpagesize();
  return std::async(std::launch::async, [=] {
    // Linux has had MADV_POPULATE_WRITE since 5.14, and older headers lack it.
    // An older kernel refuses it without harm.
    constexpr int kPopulateWrite = 23;
    madvise(first + skipped, bytes - skipped, kPopulateWrite);
  });
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_MAPPED_AHEAD_H_
