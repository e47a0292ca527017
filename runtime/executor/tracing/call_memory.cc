#include "runtime/executor/tracing/call_memory.h"

#include <algorithm>
#include <map>

namespace stepscope {

CallMemory MemoryOf(const CallSignature& call) {
  CallMemory use;
  // By address.
  std::map<uintptr_t, int64_t> held;
  for (const auto [nanos, block, bytes] : call.allocations) {
    const auto address = reinterpret_cast<uintptr_t>(block);
    if (bytes > 0) {
      held[address] = bytes;
      use.total += bytes;
    } else if (held.erase(address) == 0) {
      continue;
    }
    use.live += bytes;
    use.peak = std::max(use.peak, use.live);
  }
  for (const TensorRecord& output : call.outputs) {
    auto block = held.upper_bound(output.address);
    if (block == held.begin()) continue;
    --block;
    if (output.address - block->first < block->second) held.erase(block);
  }
  for (const auto& [address, bytes] : held) use.persistent += bytes;
  return use;
}

}  // namespace stepscope
