// What one call of a node did with memory.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_TRACING_CALL_MEMORY_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_TRACING_CALL_MEMORY_H_

#include <cstdint>

#include "runtime/executor/tracing/thread_trace.h"

namespace stepscope {

// Of the blocks that the kernel took, in bytes.
struct CallMemory {
  int64_t scratch() const { return total - live; }

  int64_t total = 0;
  // The most that it held at once.
  int64_t peak = 0;
  // What it had not given back when it ended.
  int64_t live = 0;
  // The part of `live` that holds no output.
  int64_t persistent = 0;
};

// All zeros if allocations were not recorded.
CallMemory MemoryOf(const CallSignature& call);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_TRACING_CALL_MEMORY_H_
