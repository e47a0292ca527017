// Runs work between and beside the steps of a session, such as the stages of
// an input pipeline that read ahead.

#ifndef STEPSCOPE_RUNTIME_OPS_BACKGROUND_WORK_H_
#define STEPSCOPE_RUNTIME_OPS_BACKGROUND_WORK_H_

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "runtime/ops/kernel.h"

namespace stepscope {

// Thread-safe. Threads start as they are needed, because a task may wait for
// another, and end once they have been idle for a while.
class BackgroundWork : public std::enable_shared_from_this<BackgroundWork> {
 public:
  static constexpr int kMaxThreads = 256;

  using Task = std::function<void(const StepResources&)>;

  // The three must live until Stop() returns.
  BackgroundWork(Allocator& allocator, IntraOpPool& pool,
                 Cancellation& session_closed)
      : allocator_(allocator), pool_(pool), session_closed_(session_closed) {}

  // Runs `task` soon, with `stop` as its cancellation. Closing the session
  // cancels `stop`. Returns false, and drops the task, if there is no thread
  // for it.
  [[nodiscard]] bool Start(std::shared_ptr<Cancellation> stop, Task task);

  // Cancels the session, and waits until every task has ended and is destroyed.
  void Stop();

 private:
  struct Queued {
    std::shared_ptr<Cancellation> stop;
    Task task;
  };

  void Serve();
  void Run(const Queued& queued);

  Allocator& allocator_;
  IntraOpPool& pool_;
  Cancellation& session_closed_;
  std::mutex mutex_;
  std::condition_variable has_task_;
  std::condition_variable thread_ended_;
  std::deque<Queued> queue_;
  int threads_ = 0;
  int idle_threads_ = 0;
  bool is_stopped_ = false;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_BACKGROUND_WORK_H_
