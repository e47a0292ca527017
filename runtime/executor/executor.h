// Runs steps of one plan.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_EXECUTOR_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_EXECUTOR_H_

#include <memory>
#include <mutex>
#include <vector>

#include "runtime/executor/branch_costs.h"
#include "runtime/executor/plan.h"
#include "runtime/executor/step.h"

namespace stepscope {

// Thread-safe.
class Executor {
 public:
  Executor(std::unique_ptr<const Plan> plan,
           const ExecutionResources& resources);

  const Plan& plan() const { return *plan_; }

  // Returns the fetches. An error names the node or the feed at fault.
  absl::StatusOr<std::vector<Tensor>> Run(const StepRequest& request) const;

 private:
  absl::Status CheckFeeds(absl::Span<const Tensor> feeds) const;

  const std::unique_ptr<const Plan> plan_;
  const ExecutionResources resources_;
  mutable BranchCosts costs_;
  mutable std::mutex mutex_;
  // As many as have ever run at once.
  mutable std::vector<std::shared_ptr<Step>> idle_steps_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_EXECUTOR_H_
