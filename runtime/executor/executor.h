// Runs steps of one plan, and owns the executors of its branches and loop
// bodies.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_EXECUTOR_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_EXECUTOR_H_

#include <chrono>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/executor/branch_costs.h"
#include "runtime/executor/plan/plan.h"
#include "runtime/executor/step.h"

namespace stepscope {

struct StepRequest {
  // This is empty in a partial run, whose feeds arrive through an Exchange.
  absl::Span<const Tensor> feeds;
  // The rest are optional. The executor sets the scope's deadline.
  Cancellation* cancellation = nullptr;
  StepScope scope;
  TraceBuffers* trace = nullptr;
};

// Thread-safe.
class Executor final : public Subplan,
                       public std::enable_shared_from_this<Executor> {
 public:
  static absl::StatusOr<std::unique_ptr<const Executor>> Create(
      StepGraph graph, const ExecutionResources& resources,
      const LoweringTarget& target = {}, bool is_body = false);

  const Plan& plan() const { return *plan_; }
  absl::Span<const std::shared_ptr<const Executor>> BodiesOf(NodeId node) const;

  // Checks a feed against the graph's dtype and its placeholder's shape.
  absl::Status CheckFeed(int index, const Tensor& feed) const;
  absl::Status CheckFeeds(absl::Span<const Tensor> feeds) const;

  // Returns the fetches. An error names the node or the feed at fault.
  absl::StatusOr<std::vector<Tensor>> Run(const StepRequest& request) const;

  // The calling thread runs the body, helped by the pool, and is held until it
  // ends.
  absl::StatusOr<std::vector<Tensor>> Call(
      std::vector<Tensor> arguments,
      const StepResources& resources) const override;
  absl::Status Open(
      const StepResources& resources,
      absl::FunctionRef<absl::Status(LoopBody&)> loop) const override;
  std::shared_ptr<const Subplan> Detach() const override;
  Effects effects() const override;

 private:
  using Bodies =
      absl::flat_hash_map<NodeId, std::vector<std::shared_ptr<const Executor>>>;

  Executor(Bodies bodies, std::unique_ptr<const Plan> plan,
           const ExecutionResources& resources);

  absl::Status WithStep(Cancellation* cancellation, const StepScope& scope,
                        ResourceStore* iterator_state,
                        absl::FunctionRef<absl::Status(LoopBody&)> use) const;

  const Bodies bodies_;
  const std::unique_ptr<const Plan> plan_;
  const ExecutionResources resources_;
  mutable BranchCosts costs_;
  mutable std::mutex mutex_;
  // The Step objects that are free for reuse, by inter-op pool. There are as
  // many as have ever run at once.
  mutable absl::flat_hash_map<const ThreadPool*,
                              std::vector<std::shared_ptr<Step>>>
      idle_steps_;
};

// Returns no deadline unless the timeout is positive.
std::optional<std::chrono::steady_clock::time_point> DeadlineAfter(
    std::chrono::milliseconds timeout);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_EXECUTOR_H_
