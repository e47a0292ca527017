// Decides from measured times which work is worth another thread.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_BRANCH_COSTS_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_BRANCH_COSTS_H_

#include <atomic>
#include <cstdint>
#include <vector>

#include "runtime/executor/plan/plan.h"

namespace stepscope {

// The rough cost of handing work to another thread: waking it, and being woken
// by it when it is done.
inline constexpr int64_t kHandOverNanos = 50'000;

// Thread-safe. Until the first update, everything counts as costly.
class BranchCosts {
 public:
  explicit BranchCosts(const Plan& plan);

  // Whether to time the step with this number, counted from 0. The first few
  // steps are timed, because kernels pack weights and caches warm up then.
  // Later, only an occasional step is timed.
  static bool ShouldMeasure(uint64_t step);

  // Takes the time of each instruction in one step.
  void Update(absl::Span<const int64_t> nanos);

  // Whether the instruction takes longer than a hand-over to another thread.
  // The instructions that wait only for it count towards its time.
  bool IsCostly(int32_t instruction) const {
    return costly_[instruction].load(std::memory_order_relaxed);
  }

  // Whether the work off the critical path takes longer than a hand-over.
  bool ThreadsCanHelp() const {
    return threads_can_help_.load(std::memory_order_relaxed);
  }

 private:
  const Plan& plan_;
  std::vector<std::atomic<bool>> costly_;
  std::atomic<bool> threads_can_help_ = true;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_BRANCH_COSTS_H_
