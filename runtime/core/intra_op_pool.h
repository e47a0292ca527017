// Splits one kernel's work over threads.
//
// The calling thread takes part, so a pool of width N owns N - 1 threads, and a
// call finishes even if all of them are busy elsewhere. After a job they spin
// briefly, because the next kernel usually comes sooner than a sleeping thread
// wakes; between steps they sleep.

#ifndef STEPSCOPE_RUNTIME_CORE_INTRA_OP_POOL_H_
#define STEPSCOPE_RUNTIME_CORE_INTRA_OP_POOL_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "runtime/core/thread_pool.h"

namespace stepscope {

// Thread-safe: kernels that run at once share the threads.
class IntraOpPool {
 public:
  // `width` is the number of threads, the caller included, and is at least 1.
  static absl::StatusOr<std::unique_ptr<IntraOpPool>> Create(
      int width, bool allow_spinning = true);

  int width() const { return threads_->num_threads() + 1; }

  // Calls `shard(i)` for each i in [0, count), and returns when all are done.
  // Shards must not wait for each other. A call from inside a shard is serial.
  void RunShards(int count, absl::FunctionRef<void(int)> shard);

  // Covers [0, count) with calls of `range(begin, end)`. `cycles_each` is the
  // rough cost of one index. Work that is too small to be worth waking a thread
  // for runs on the calling thread.
  void ParallelFor(int64_t count, double cycles_each,
                   absl::FunctionRef<void(int64_t, int64_t)> range);

  // Whether the calling thread is inside a shard.
  static bool InShard();

 private:
  struct Job;

  IntraOpPool(std::unique_ptr<ThreadPool> threads, bool allow_spinning);

  void Help();
  Job* JoinJob();
  bool AwaitJob(uint64_t jobs_seen) const;

  const bool allow_spinning_;
  std::mutex mutex_;
  std::vector<Job*> open_jobs_;
  // The number of threads that are in Help(), or have been scheduled to run it.
  int helpers_ = 0;
  // Written under the mutex; helpers spin on it.
  std::atomic<uint64_t> jobs_posted_ = 0;
  // Declared last, so that the threads end before the other members are
  // destroyed.
  const std::unique_ptr<ThreadPool> threads_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CORE_INTRA_OP_POOL_H_
