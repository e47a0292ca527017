// What a traced step records: fixed-size entries, in one buffer for each
// thread.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_TRACING_TRACE_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_TRACING_TRACE_H_

#include <chrono>
#include <cstdint>
#include <vector>

#include "runtime/core/host_allocator.h"
#include "runtime/devices/gpu/gpu_trace.h"
#include "runtime/ops/op.h"

namespace stepscope {

inline int64_t SteadyNanos() {
  return std::chrono::nanoseconds(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

class Plan;

// Keeps the trace of an endless loop from filling the memory.
inline constexpr size_t kMaxRecordsPerThread = 200'000;

// One execution of an instruction.
struct InstructionRecord {
  const Plan* plan = nullptr;
  int32_t instruction = 0;
  // By SteadyNanos().
  int64_t ready_nanos = 0;
  int64_t start_nanos = 0;
  int64_t end_nanos = 0;
  // Where its entries in ThreadTrace::allocations end.
  size_t allocations_end = 0;
};

struct TensorRecord {
  TensorType type;
  const void* address = nullptr;
  // Null unless it is on a device.
  const Allocator* device_allocator = nullptr;
};

inline TensorRecord RecordOf(const Tensor& tensor) {
  return {{tensor.dtype(), tensor.has_value() ? tensor.shape() : Shape()},
          tensor.bytes(),
          tensor.device() != nullptr ? tensor.allocator() : nullptr};
}

struct ThreadTrace {
  std::vector<InstructionRecord> instructions;
  // For each of those in turn, its inputs and then its outputs.
  std::vector<TensorRecord> tensors;

  // What each of those took and gave back while it ran.
  std::vector<AllocationEvent> allocations;

  bool is_full() const { return instructions.size() >= kMaxRecordsPerThread; }
};

struct Trace {
  bool with_allocations = false;
  // If set, the nodes' GPU work goes there, under their StepNodes. Whoever set
  // it fills in `gpu_spans` after the step.
  GpuTrace* gpu = nullptr;
  std::vector<GpuSpan> gpu_spans;
  // What to add to SteadyNanos() for Unix time.
  int64_t unix_offset_nanos = 0;
  std::vector<TensorRecord> feeds;
  // 0 is the thread that ran the step; the inter-op pool's follow.
  std::vector<ThreadTrace> threads;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_TRACING_TRACE_H_
