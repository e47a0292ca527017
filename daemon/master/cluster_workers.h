// The worker sessions that a MasterSession holds open on the other tasks of a
// cluster, and the plans that span those tasks.

#ifndef STEPSCOPE_DAEMON_MASTER_CLUSTER_WORKERS_H_
#define STEPSCOPE_DAEMON_MASTER_CLUSTER_WORKERS_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "daemon/cluster/master.h"
#include "proto/tensorflow/master.pb.h"
#include "runtime/session/plan_cache.h"

namespace stepscope {

// The cluster that a session is in, and this daemon's task there. A session's
// cluster_def takes the place of the daemon's own.
absl::StatusOr<Membership> MembershipOf(
    const tensorflow::CreateSessionRequest& request,
    const tensorflow::ConfigProto& config, const Task& task);

// Clears the containers on each other task that the request's filters leave.
absl::Status ResetOtherTasks(const tensorflow::ResetRequest& request,
                             Task& task);

// Thread-safe.
class ClusterWorkers {
 public:
  // Opens a worker session on each task that the device filters leave.
  // `session` must outlive it.
  static absl::StatusOr<std::unique_ptr<ClusterWorkers>> Open(
      const Membership& membership, const std::string& handle, Task& task,
      Session& session, Cancellation& cancellation);
  ~ClusterWorkers();

  Master& master() { return *master_; }

  // Keeps the functions of new nodes, which the other tasks need unchanged.
  void Extend(const tensorflow::GraphDef& nodes);

  // Plans the step, or finds the plan in a bounded cache.
  absl::StatusOr<std::shared_ptr<const StepPlan>> Prepare(
      const StepSignature& signature,
      const tensorflow::RunOptions& run_options);

 private:
  ClusterWorkers(Session& session, std::string handle)
      : session_(session), handle_(std::move(handle)) {}

  Session& session_;
  const std::string handle_;
  std::shared_ptr<Peers> peers_;
  // The tasks that may have a worker session, which the destructor deletes.
  std::vector<std::string> tasks_;
  std::unique_ptr<Master> master_;
  ResourceHomes homes_;

  std::mutex mutex_;
  std::shared_ptr<const tensorflow::GraphDef> functions_;
  // The key is the signature and the collective graph key.
  PlanCache<std::pair<StepSignature, int64_t>, StepPlan> plans_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_MASTER_CLUSTER_WORKERS_H_
