// A partial run of a client's session, which may span the tasks of a cluster.

#ifndef STEPSCOPE_DAEMON_MASTER_OPEN_PARTIAL_RUN_H_
#define STEPSCOPE_DAEMON_MASTER_OPEN_PARTIAL_RUN_H_

#include <memory>
#include <mutex>
#include <vector>

#include "daemon/cluster/cluster_step.h"
#include "runtime/session/partial_run.h"

namespace stepscope {

// Thread-safe. Its methods are PartialRun's.
class OpenPartialRun {
 public:
  // `plan` is null outside a cluster. The other tasks run their parts as in any
  // step, and wait for what is still to be fed.
  static absl::StatusOr<std::shared_ptr<OpenPartialRun>> Start(
      StepSignature signature, std::shared_ptr<const ClusterPlan> plan,
      Session& session, Task& task);

  absl::StatusOr<std::vector<Tensor>> Continue(const StepSignature& part,
                                               absl::Span<const Tensor> feeds,
                                               Cancellation& cancellation);
  bool is_over() const { return run_->is_over(); }

 private:
  StepSignature signature_;
  std::shared_ptr<const ClusterPlan> plan_;
  std::unique_ptr<ClusterStep> step_;
  std::unique_ptr<PartialRun> run_;
  std::mutex mutex_;
  std::vector<bool> fed_;
  std::vector<bool> fetched_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_MASTER_OPEN_PARTIAL_RUN_H_
