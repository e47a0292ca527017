// What a traced step records: fixed-size entries, in one buffer for each
// thread.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_TRACE_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_TRACE_H_

#include <chrono>
#include <cstdint>
#include <vector>

#include "runtime/ops/op.h"

namespace stepscope {

inline int64_t SteadyNanos() {
  return std::chrono::nanoseconds(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

struct InstructionRecord {
  int32_t instruction = 0;
  // By SteadyNanos().
  int64_t start_nanos = 0;
  int64_t end_nanos = 0;
};

struct TensorRecord {
  int32_t slot = 0;
  TensorType type;
  const void* address = nullptr;
};

struct ThreadTrace {
  std::vector<InstructionRecord> instructions;
  // The outputs of those instructions.
  std::vector<TensorRecord> tensors;
};

struct Trace {
  // What to add to SteadyNanos() for Unix time.
  int64_t unix_offset_nanos = 0;
  int64_t start_nanos = 0;
  std::vector<TensorRecord> feeds;
  // 0 is the thread that ran the step; the inter-op pool's follow.
  std::vector<ThreadTrace> threads;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_TRACE_H_
