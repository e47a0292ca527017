// The trace buffers of the threads that loops across tasks start for
// themselves.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_LOOP_THREADS_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_LOOP_THREADS_H_

#include <deque>
#include <mutex>
#include <vector>

#include "runtime/executor/tracing/trace_buffers.h"

namespace stepscope {

// Thread-safe. There are as many buffers as loops ever ran at once.
class LoopThreads {
 public:
  ThreadTrace* Borrow() {
    const std::lock_guard lock(mutex_);
    if (spare_.empty()) return &all_.emplace_back();
    ThreadTrace* buffer = spare_.back();
    spare_.pop_back();
    return buffer;
  }

  void Return(ThreadTrace* buffer) {
    const std::lock_guard lock(mutex_);
    spare_.push_back(buffer);
  }

  // Hands the buffers to the trace, once the step has ended.
  void MoveTo(TraceBuffers& trace) {
    for (ThreadTrace& buffer : all_) trace.threads.push_back(std::move(buffer));
  }

 private:
  std::mutex mutex_;
  std::deque<ThreadTrace> all_;
  std::vector<ThreadTrace*> spare_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_LOOP_THREADS_H_
