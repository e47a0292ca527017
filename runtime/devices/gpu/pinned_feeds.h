// Decides which feeds are made in pinned memory, from which a GPU copies them
// several times faster than through staging.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_PINNED_FEEDS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_PINNED_FEEDS_H_

#include <cstdint>

#include "absl/types/span.h"
#include "runtime/devices/device.h"

namespace stepscope {

// Returns the allocator for so many bytes of a session's plain feeds, or null
// if they belong in ordinary memory: they are small, the session has not used
// a GPU, or much is pinned already. This opens no GPU.
Allocator* PinnedAllocatorForFeeds(absl::Span<const Device> devices,
                                   int64_t bytes);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_PINNED_FEEDS_H_
