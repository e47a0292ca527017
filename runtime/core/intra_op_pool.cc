#include "runtime/core/intra_op_pool.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "runtime/core/denormal_mode.h"
#include "runtime/core/helper_log.h"
#include "runtime/core/machine.h"
#include "runtime/core/status_macros.h"
#include "runtime/core/wide_jobs.h"

namespace stepscope {
namespace {

// A few times the cost of waking a thread.
constexpr std::chrono::microseconds kSpinTime(200);

// About ten microseconds: a smaller shard loses more to the hand-over and to
// cold caches than it gains.
constexpr double kMinShardCycles = 30'000;

thread_local bool in_shard = false;
thread_local int64_t wide_jobs = 0;
thread_local std::vector<HelperWork>* helper_log = nullptr;

int64_t NowNanos() {
  return std::chrono::nanoseconds(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

}  // namespace

HelperLog::HelperLog(std::vector<HelperWork>* work)
    : outer_(std::exchange(helper_log, work)) {}

HelperLog::~HelperLog() { helper_log = outer_; }

struct IntraOpPool::Job {
  absl::FunctionRef<void(int)> shard;
  int count;
  bool flush_denormals = DenormalMode::IsFlushing();
  // Guarded by the pool's mutex.
  std::vector<HelperWork>* log = helper_log;
  std::atomic<int> next = 0;
  std::atomic<int> helpers = 0;

  bool HasShardsLeft() const {
    return next.load(std::memory_order_relaxed) < count;
  }

  void RunShardsLeft() {
    in_shard = true;
    for (int i = 0; (i = next.fetch_add(1, std::memory_order_relaxed)) < count;)
      shard(i);
    in_shard = false;
  }
};

absl::StatusOr<std::unique_ptr<IntraOpPool>> IntraOpPool::Create(
    int width, bool allow_spinning) {
  ASSIGN_OR_RETURN(auto threads, ThreadPool::Create("intra-op", width - 1));
  return std::unique_ptr<IntraOpPool>(
      new IntraOpPool(std::move(threads), allow_spinning));
}

IntraOpPool::IntraOpPool(std::unique_ptr<ThreadPool> threads,
                         bool allow_spinning)
    : allow_spinning_(allow_spinning), threads_(std::move(threads)) {}

int64_t WideJobsOfThisThread() { return wide_jobs; }

bool IntraOpPool::InShard() { return in_shard; }

void IntraOpPool::RunShards(int count, absl::FunctionRef<void(int)> shard) {
  if (count <= 1 || width() == 1 || in_shard) {
    for (int i = 0; i < count; ++i) shard(i);
    return;
  }
  static const int cores = UsableCores();
  if (std::min(count, width()) >= cores) ++wide_jobs;
  Job job{shard, count};
  int to_wake = 0;
  {
    const std::lock_guard lock(mutex_);
    open_jobs_.push_back(&job);
    jobs_posted_.fetch_add(1, std::memory_order_relaxed);
    const int wanted = (count - 1) * static_cast<int>(open_jobs_.size());
    to_wake = std::max(0, std::min(wanted, threads_->num_threads()) - helpers_);
    helpers_ += to_wake;
  }
  for (int i = 0; i < to_wake; ++i) threads_->Schedule([this] { Help(); });

  job.RunShardsLeft();
  {
    const std::lock_guard lock(mutex_);
    std::erase(open_jobs_, &job);
  }
  // Each helper is inside its last shard, so the wait is at most one shard
  // long.
  while (job.helpers.load(std::memory_order_acquire) != 0)
    std::this_thread::yield();
}

void IntraOpPool::ParallelFor(int64_t count, double cycles_each,
                              absl::FunctionRef<void(int64_t, int64_t)> range) {
  if (count <= 0) return;
  const double worthwhile =
      static_cast<double>(count) * cycles_each / kMinShardCycles;
  const int64_t shards = std::min(
      count, static_cast<int64_t>(std::min<double>(worthwhile, width())));
  if (shards <= 1) {
    range(0, count);
    return;
  }
  const auto boundary = [&](int64_t i) {
    return count / shards * i + std::min(i, count % shards);
  };
  RunShards(static_cast<int>(shards),
            [&](int i) { range(boundary(i), boundary(i + 1)); });
}

void IntraOpPool::Help() {
  for (bool patient = true;;) {
    Job* job = nullptr;
    uint64_t jobs_seen = 0;
    {
      const std::lock_guard lock(mutex_);
      job = JoinJob();
      if (job == nullptr && !patient) {
        --helpers_;
        return;
      }
      jobs_seen = jobs_posted_.load(std::memory_order_relaxed);
    }
    if (job != nullptr) {
      const DenormalMode mode(job->flush_denormals);
      const int64_t start_nanos = job->log != nullptr ? NowNanos() : 0;
      job->RunShardsLeft();
      if (job->log != nullptr) {
        const HelperWork work = {threads_->CurrentThreadNumber(), start_nanos,
                                 NowNanos()};
        const std::lock_guard lock(mutex_);
        job->log->push_back(work);
      }
      job->helpers.fetch_sub(1, std::memory_order_release);
    }
    patient = job != nullptr || AwaitJob(jobs_seen);
  }
}

IntraOpPool::Job* IntraOpPool::JoinJob() {
  const auto found = std::ranges::find_if(open_jobs_, &Job::HasShardsLeft);
  if (found == open_jobs_.end()) return nullptr;
  (*found)->helpers.fetch_add(1, std::memory_order_relaxed);
  return *found;
}

bool IntraOpPool::AwaitJob(uint64_t jobs_seen) const {
  if (!allow_spinning_) return false;
  const auto give_up = std::chrono::steady_clock::now() + kSpinTime;
  while (jobs_posted_.load(std::memory_order_relaxed) == jobs_seen) {
    if (std::chrono::steady_clock::now() > give_up) return false;
    // Lets another thread have the core, if there are more threads than cores.
    std::this_thread::yield();
  }
  return true;
}

}  // namespace stepscope
