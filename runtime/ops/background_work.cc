#include "runtime/ops/background_work.h"

#include <pthread.h>

#include <chrono>
#include <system_error>
#include <thread>
#include <utility>

#include "runtime/core/denormal_mode.h"

namespace stepscope {
namespace {

constexpr std::chrono::seconds kLongestIdle(5);

}  // namespace

bool BackgroundWork::Start(std::shared_ptr<Cancellation> stop, Task task) {
  std::unique_lock lock(mutex_);
  if (is_stopped_) return false;
  if (idle_threads_ <= std::ssize(queue_)) {
    if (threads_ == kMaxThreads) return false;
    try {
      std::thread([self = shared_from_this()] { self->Serve(); }).detach();
    } catch (const std::system_error&) {
      return false;
    }
    ++threads_;
    ++idle_threads_;
  }
  queue_.push_back({std::move(stop), std::move(task)});
  lock.unlock();
  has_task_.notify_one();
  return true;
}

void BackgroundWork::Stop() {
  session_closed_.Cancel(absl::CancelledError("the session was closed"));
  std::unique_lock lock(mutex_);
  is_stopped_ = true;
  has_task_.notify_all();
  thread_ended_.wait(lock, [this] { return threads_ == 0; });
}

void BackgroundWork::Serve() {
  pthread_setname_np(pthread_self(), "input");
  const DenormalMode mode(/*flush=*/true);
  std::unique_lock lock(mutex_);
  while (true) {
    has_task_.wait_for(lock, kLongestIdle,
                       [this] { return is_stopped_ || !queue_.empty(); });
    --idle_threads_;
    if (queue_.empty()) break;
    {
      const Queued queued = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      Run(queued);
    }
    lock.lock();
    ++idle_threads_;
  }
  --threads_;
  thread_ended_.notify_all();
}

void BackgroundWork::Run(const Queued& queued) {
  const Cancellation::Subscription on_close(
      session_closed_,
      std::bind_front(&Cancellation::Cancel, queued.stop.get()));
  queued.task({allocator_, pool_, *queued.stop});
}

}  // namespace stepscope
