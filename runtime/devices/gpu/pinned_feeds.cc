#include "runtime/devices/gpu/pinned_feeds.h"

#include <algorithm>

#include "runtime/devices/gpu/gpu.h"

namespace stepscope {
namespace {

// Staging less takes only a few microseconds.
constexpr int64_t kLeastBytes = int64_t{64} << 10;

// A queue or a variable may keep a feed for long. Such feeds must leave room
// for staging and fetches, and the daemon's memory limit does not count them.
constexpr int64_t kMostBytesInUse = int64_t{1} << 30;

}  // namespace

Allocator* PinnedAllocatorForFeeds(absl::Span<const Device> devices,
                                   int64_t bytes) {
  if (bytes < kLeastBytes) return nullptr;
  const Gpu* gpu = FirstOpenGpu(devices);
  if (gpu == nullptr) return nullptr;
  Allocator& pinned = gpu->pinned_allocator();
  const int64_t most = std::min(kMostBytesInUse, pinned.bytes_limit() / 4);
  return bytes <= most - pinned.bytes_in_use() ? &pinned : nullptr;
}

}  // namespace stepscope
