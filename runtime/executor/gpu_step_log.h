// What the GPU nodes of one step tell its session: how much they launched and
// waited, why something ran a slower way, and what is to be compiled once the
// step has ended.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_GPU_STEP_LOG_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_GPU_STEP_LOG_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/executor/tracing/compiled_work.h"
#include "runtime/ops/kernel.h"

namespace stepscope {

// See GpuStep in proto/stepscope/run.proto.
struct GpuTotals {
  int64_t launches = 0;
  int64_t host_waits = 0;
  int64_t bytes_moved = 0;
  int64_t contraction_bytes = 0;
  // The CUDA graphs that were launched, and the launches that they held.
  int64_t replays = 0;
  int64_t replayed_launches = 0;
};

// Thread-safe while the step runs. The results are read after it has ended.
class GpuStepLog {
 public:
  using Task = std::function<void(const StepResources&)>;

  // `step` numbers the steps of one plan. Counting takes time, so nodes add
  // totals and notes only if `is_counted` is set.
  GpuStepLog(int64_t step, bool is_counted)
      : step_(step), is_counted_(is_counted) {}

  int64_t step() const { return step_; }
  bool is_counted() const { return is_counted_; }

  void Add(const GpuTotals& more);
  const GpuTotals& totals() const { return totals_; }

  // A note is a whole sentence. Repeated notes are kept once, and only the
  // first few are kept.
  void Note(std::string note);
  const std::vector<std::string>& notes() const { return notes_; }

  // A traced step lists each launch of a compiled program.
  void AddLaunch(const std::shared_ptr<const CompiledWork>& program,
                 int64_t nanos);
  const CompiledLaunches& launches() const { return launches_; }

  // Says that the host has waited for the last of the step's GPU work.
  void MarkFinished() { is_finished_ = true; }
  bool is_finished() const { return is_finished_; }

  // The task runs only if the step succeeds. Like planning, it counts towards
  // neither the step's timeout nor its trace.
  void Defer(Task task);
  void RunDeferred(const StepResources& resources);
  bool has_deferred() const { return !deferred_.empty(); }

 private:
  const int64_t step_;
  const bool is_counted_;
  std::atomic<bool> is_finished_ = false;

  std::mutex mutex_;
  GpuTotals totals_;
  std::vector<std::string> notes_;
  CompiledLaunches launches_;
  std::vector<Task> deferred_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_GPU_STEP_LOG_H_
