#include "runtime/executor/branch_costs.h"

#include <algorithm>

namespace stepscope {
namespace {

constexpr uint64_t kFirstStepsMeasured = 3;
constexpr uint64_t kMeasurePeriod = 64;

}  // namespace

BranchCosts::BranchCosts(const Plan& plan)
    : plan_(plan), costly_(plan.instructions().size()) {
  for (std::atomic<bool>& costly : costly_)
    costly.store(true, std::memory_order_relaxed);
}

bool BranchCosts::ShouldMeasure(uint64_t step) {
  return step < kFirstStepsMeasured || step % kMeasurePeriod == 0;
}

void BranchCosts::Update(absl::Span<const int64_t> nanos) {
  const absl::Span<const Instruction> instructions = plan_.instructions();
  thread_local std::vector<int64_t> branch;
  branch.assign(nanos.begin(), nanos.end());
  // The longest way from each instruction to the end.
  thread_local std::vector<int64_t> path;
  path.assign(nanos.size(), 0);
  int64_t total = 0;
  int64_t critical = 0;
  for (int64_t i = std::ssize(instructions) - 1; i >= 0; --i) {
    for (const int32_t next : instructions[i].successors) {
      if (instructions[next].num_predecessors == 1) branch[i] += branch[next];
      path[i] = std::max(path[i], path[next]);
    }
    path[i] += nanos[i];
    total += nanos[i];
    critical = std::max(critical, path[i]);
    costly_[i].store(branch[i] >= kHandOverNanos, std::memory_order_relaxed);
  }
  threads_can_help_.store(total - critical >= kHandOverNanos,
                          std::memory_order_relaxed);
}

}  // namespace stepscope
