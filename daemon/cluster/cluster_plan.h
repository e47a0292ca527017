// The plan of a step that has been cut among the tasks of a cluster. This
// task's part is a LocalPlan, which takes the feeds and gives the fetches.

#ifndef STEPSCOPE_DAEMON_CLUSTER_CLUSTER_PLAN_H_
#define STEPSCOPE_DAEMON_CLUSTER_CLUSTER_PLAN_H_

#include <memory>
#include <vector>

#include "daemon/cluster/remote_graphs.h"
#include "runtime/session/local_plan.h"

namespace stepscope {

class ClusterPlan final : public StepPlan,
                          public std::enable_shared_from_this<ClusterPlan> {
 public:
  struct Parts {
    StepSignature signature;
    std::shared_ptr<const LocalPlan> own;
    std::unique_ptr<RemoteGraphs> others;
    // If the step is partial, the indices of the feeds that each fetch needs.
    std::vector<std::vector<int>> needed_feeds;
    // Whether the other tasks record their nodes' costs in every step.
    bool models_costs = false;
    // Cancelling this ends the steps in flight, and all later steps.
    std::shared_ptr<Cancellation> closed;
  };

  // Master::Plan makes plans. `task` must outlive the plan.
  ClusterPlan(Task& task, Parts parts)
      : task_(task), parts_(std::move(parts)) {}

  // What the other tasks recorded is merged into what `options` points to.
  absl::StatusOr<std::vector<Tensor>> Run(
      absl::Span<const Tensor> feeds,
      const StepOptions& options) const override;
  // The other tasks run their parts as in any step, and wait for the tensors
  // that are still to be fed.
  absl::StatusOr<std::unique_ptr<PartialRun>> StartPartialRun() const override;
  DType FeedType(int index) const override {
    return parts_.own->FeedType(index);
  }

 private:
  absl::StatusOr<std::vector<Tensor>> RunIntoTrace(
      absl::Span<const Tensor> feeds, StepOptions options) const;

  Task& task_;
  const Parts parts_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_CLUSTER_CLUSTER_PLAN_H_
