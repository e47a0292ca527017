// A fixed set of named threads that run queued tasks.

#ifndef STEPSCOPE_RUNTIME_CORE_THREAD_POOL_H_
#define STEPSCOPE_RUNTIME_CORE_THREAD_POOL_H_

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace Eigen {
class ThreadPoolInterface;
}  // namespace Eigen

namespace stepscope {

// Thread-safe. The destructor waits for the queued tasks.
class ThreadPool {
 public:
  // The threads are called "NAME-1", "NAME-2" and so on. Fails with
  // RESOURCE_EXHAUSTED if the system cannot start them. `num_threads` may be 0,
  // and then nothing may be scheduled.
  static absl::StatusOr<std::unique_ptr<ThreadPool>> Create(
      const std::string& name, int num_threads);
  ~ThreadPool();

  int num_threads() const { return num_threads_; }
  void Schedule(std::function<void()> task);

  // The calling thread's number, from 1, or 0 if it is not one of this pool's.
  int CurrentThreadNumber() const;

 private:
  ThreadPool(int num_threads, std::unique_ptr<Eigen::ThreadPoolInterface> pool);

  const int num_threads_;
  const std::unique_ptr<Eigen::ThreadPoolInterface> pool_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CORE_THREAD_POOL_H_
