// Decides from measured times which work is worth another thread.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_BRANCH_COSTS_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_BRANCH_COSTS_H_

#include <atomic>
#include <cstdint>
#include <vector>

#include "runtime/executor/plan/plan.h"

namespace stepscope {

// About what it takes to wake a thread, and to be woken by it in turn.
inline constexpr int64_t kHandOverNanos = 50'000;

// Thread-safe. Until the first update, everything counts as costly.
class BranchCosts {
 public:
  explicit BranchCosts(const Plan& plan);

  // Whether to time the step of this number, from 0: the first few are, while
  // kernels pack weights and caches warm up, and then one now and again.
  static bool ShouldMeasure(uint64_t step);

  // Takes the time of each instruction in one step.
  void Update(absl::Span<const int64_t> nanos);

  // Whether the instruction, with all that waits for it alone, repays a
  // hand-over.
  bool IsCostly(int32_t instruction) const {
    return costly_[instruction].load(std::memory_order_relaxed);
  }

  // Whether enough work lies off the critical path to repay one.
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
