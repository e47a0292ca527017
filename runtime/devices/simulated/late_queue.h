// Runs tasks in order on a thread of its own, which dawdles whenever it has
// been idle, so that the host gets ahead of it.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_LATE_QUEUE_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_LATE_QUEUE_H_

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

namespace stepscope {

// Thread-safe. Destroying it runs the tasks that are left.
class LateQueue {
 public:
  class Point {
   public:
    bool IsReached() const;
    void Wait() const;
    int64_t nanos() const { return nanos_; }

   private:
    friend class LateQueue;

    // The standard's own, because ThreadSanitizer must see them.
    mutable std::mutex mutex_;
    mutable std::condition_variable reached_;
    int64_t nanos_ = 0;
  };

  // On the steady clock.
  static int64_t Now();

  LateQueue() : thread_([this] { Serve(); }) {}
  ~LateQueue();

  void Add(std::function<void()> task);
  std::shared_ptr<const Point> Mark();

 private:
  void Serve();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_LATE_QUEUE_H_
