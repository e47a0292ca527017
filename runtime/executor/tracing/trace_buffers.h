// The buffers that one traced step records into. After the step, AddTracedStep
// in trace_writer.h turns them into a step of a proto::Trace.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_TRACING_TRACE_BUFFERS_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_TRACING_TRACE_BUFFERS_H_

#include <chrono>
#include <cstdint>
#include <vector>

#include "runtime/devices/gpu/gpu_span.h"
#include "runtime/executor/tracing/compiled_work.h"
#include "runtime/executor/tracing/thread_trace.h"
#include "runtime/ops/stage_log.h"

namespace stepscope {

class GpuTrace;

inline int64_t SteadyNanos() {
  return std::chrono::nanoseconds(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

struct TraceBuffers {
  // Empties the buffers for a step on that many threads.
  void Begin(int num_threads, absl::Span<const Tensor> fed) {
    gpu_spans.clear();
    threads.resize(num_threads);
    for (ThreadTrace& thread : threads) thread.Clear();
    feeds.clear();
    for (const Tensor& feed : fed)
      feeds.push_back({feed.dtype(), feed.shape()});
    begin_nanos = SteadyNanos();
    unix_offset_nanos = std::chrono::nanoseconds(
                            std::chrono::system_clock::now().time_since_epoch())
                            .count() -
                        SteadyNanos();
  }

  // The caller of the step sets these two.
  bool with_allocations = false;
  // If set, it observes the nodes' GPU work, and the caller fills in
  // the next two after the step.
  GpuTrace* gpu = nullptr;
  std::vector<GpuSpan> gpu_spans;
  CompiledLaunches compiled;
  // The caller records these, from the session's StageLog.
  std::vector<StageCall> stage_calls;
  // The caller may fill this in after the step, from SharedWeights.
  absl::flat_hash_map<const void*, int64_t> packed_bytes;

  // What to add to SteadyNanos() for Unix time.
  int64_t unix_offset_nanos = 0;
  int64_t begin_nanos = 0;
  std::vector<TensorType> feeds;
  // 0 is the thread that ran the step; the inter-op pool's threads follow.
  std::vector<ThreadTrace> threads;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_TRACING_TRACE_BUFFERS_H_
