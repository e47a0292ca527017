// Runs steps of one plan, and owns the executors of its branches and loop
// bodies.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_EXECUTOR_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_EXECUTOR_H_

#include <chrono>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/executor/branch_costs.h"
#include "runtime/executor/plan.h"
#include "runtime/executor/step.h"

namespace stepscope {

struct StepRequest {
  absl::Span<const Tensor> feeds;
  // The rest are optional.
  Cancellation* cancellation = nullptr;
  std::chrono::milliseconds timeout{0};
  Trace* trace = nullptr;
};

// Thread-safe.
class Executor final : public Subplan {
 public:
  static absl::StatusOr<std::unique_ptr<const Executor>> Create(
      StepGraph graph, const ExecutionResources& resources);

  const Plan& plan() const { return *plan_; }
  absl::Span<const std::unique_ptr<const Executor>> BodiesOf(NodeId node) const;

  // Returns the fetches. An error names the node or the feed at fault.
  absl::StatusOr<std::vector<Tensor>> Run(const StepRequest& request) const;

  // The calling thread runs the body, helped by the pool, and is held until it
  // ends.
  absl::StatusOr<std::vector<Tensor>> Call(
      std::vector<Tensor> arguments,
      const StepResources& resources) const override;

 private:
  using Bodies =
      absl::flat_hash_map<NodeId, std::vector<std::unique_ptr<const Executor>>>;

  Executor(Bodies bodies, std::unique_ptr<const Plan> plan,
           const ExecutionResources& resources);

  absl::Status CheckFeeds(absl::Span<const Tensor> feeds) const;
  absl::StatusOr<std::vector<Tensor>> RunStep(std::vector<Tensor> feeds,
                                              Cancellation* cancellation,
                                              const StepScope& scope) const;

  const Bodies bodies_;
  const std::unique_ptr<const Plan> plan_;
  const ExecutionResources resources_;
  mutable BranchCosts costs_;
  mutable std::mutex mutex_;
  // As many as have ever run at once.
  mutable std::vector<std::shared_ptr<Step>> idle_steps_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_EXECUTOR_H_
