// Keeps the buffers of a session's last traced step for the next traced step,
// which then neither grows them nor touches fresh pages while it is timed.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_TRACING_SPARE_BUFFERS_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_TRACING_SPARE_BUFFERS_H_

#include <mutex>
#include <utility>
#include <vector>

#include "runtime/executor/tracing/thread_trace.h"

namespace stepscope {

// Thread-safe.
class SpareBuffers {
 public:
  // Empty if another step has taken them.
  std::vector<ThreadTrace> Take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(buffers_, {});
  }

  void Return(std::vector<ThreadTrace> buffers) {
    const std::lock_guard lock(mutex_);
    buffers_.swap(buffers);
  }

 private:
  std::mutex mutex_;
  std::vector<ThreadTrace> buffers_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_TRACING_SPARE_BUFFERS_H_
