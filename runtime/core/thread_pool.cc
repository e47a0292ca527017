#include "runtime/core/thread_pool.h"

#include <pthread.h>

#include <Eigen/ThreadPool>
#include <system_error>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"

namespace stepscope {
namespace {

// Eigen's way to make threads, with names, and with failure reported instead of
// thrown: its pool cannot be unwound while some of its threads are running.
struct NamedThreads : Eigen::StlThreadEnvironment {
  struct EnvThread {
    std::jthread thread;
    void OnCancel() {}
  };

  EnvThread* CreateThread(std::function<void()> body) {
    auto created = std::make_unique<EnvThread>();
    try {
      created->thread = std::jthread(std::move(body));
      // Linux takes at most 15 characters.
      const std::string label =
          absl::StrCat(name, "-", ++*started).substr(0, 15);
      pthread_setname_np(created->thread.native_handle(), label.c_str());
    } catch (const std::system_error&) {
      *failed = true;
    }
    return created.release();
  }

  std::string name;
  // Valid while the pool is constructed, which is when it makes its threads.
  int* started;
  bool* failed;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ThreadPool>> ThreadPool::Create(
    const std::string& name, int num_threads) {
  if (num_threads == 0)
    return std::unique_ptr<ThreadPool>(new ThreadPool(0, nullptr));
  int started = 0;
  bool failed = false;
  auto pool = std::make_unique<Eigen::ThreadPoolTempl<NamedThreads>>(
      num_threads, /*allow_spinning=*/false,
      NamedThreads{{}, name, &started, &failed});
  if (failed) {
    // Without this, the threads that did start would wait for the threads that
    // did not.
    pool->Cancel();
    return absl::ResourceExhaustedError(
        absl::StrCat("the system allowed only ", started, " of ", num_threads,
                     " more ", name, " threads"));
  }
  return std::unique_ptr<ThreadPool>(
      new ThreadPool(num_threads, std::move(pool)));
}

ThreadPool::ThreadPool(int num_threads,
                       std::unique_ptr<Eigen::ThreadPoolInterface> pool)
    : num_threads_(num_threads), pool_(std::move(pool)) {}

ThreadPool::~ThreadPool() = default;

void ThreadPool::Schedule(std::function<void()> task) {
  pool_->Schedule(std::move(task));
}

int ThreadPool::CurrentThreadNumber() const {
  return pool_ ? pool_->CurrentThreadId() + 1 : 0;
}

}  // namespace stepscope
