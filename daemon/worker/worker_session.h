// This task's side of a session that another task is the master of.

#ifndef STEPSCOPE_DAEMON_WORKER_WORKER_SESSION_H_
#define STEPSCOPE_DAEMON_WORKER_WORKER_SESSION_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "daemon/cluster/peers.h"
#include "daemon/master/handle_table.h"
#include "daemon/master/recent_requests.h"
#include "daemon/state/daemon_state.h"
#include "proto/tensorflow/worker.pb.h"
#include "runtime/session/session.h"

namespace stepscope {

// Thread-safe.
class WorkerSession : public std::enable_shared_from_this<WorkerSession> {
 public:
  static constexpr size_t kMaxGraphs = 4096;

  // `daemon` must outlive it.
  static absl::StatusOr<std::shared_ptr<WorkerSession>> Create(
      const tensorflow::CreateWorkerSessionRequest& request,
      DaemonState& daemon);

  const std::string& task() const { return task_; }
  const std::shared_ptr<Peers>& peers() const { return peers_; }

  // Whether its master has been restarted, to judge by a newer request.
  bool IsOutlivedBy(
      const tensorflow::CreateWorkerSessionRequest& request) const;

  // Returns the session that runs graphs under this config. Its devices are the
  // daemon's, whatever the config says.
  absl::StatusOr<Session*> SessionFor(tensorflow::ConfigProto config);

  absl::Status Register(const tensorflow::RegisterGraphRequest& request,
                        tensorflow::RegisterGraphResponse& response);
  absl::Status Deregister(const std::string& handle);
  // A failure also fails those who ask for the step's tensors.
  absl::Status Run(const tensorflow::RunGraphRequest& request,
                   Cancellation& cancellation,
                   tensorflow::RunGraphResponse& response);

  // Ends the steps in flight with CANCELLED.
  void Close();

 private:
  struct Registered {
    std::shared_ptr<const StepPlan> plan;
    std::string leader;
    int64_t collective_graph_key = 0;
  };
  struct Background;

  explicit WorkerSession(DaemonState& daemon) : daemon_(daemon) {}

  absl::StatusOr<std::shared_ptr<const Registered>> Find(
      const std::string& handle) const;
  absl::Status RunPart(const tensorflow::RunGraphRequest& request,
                       SharedStep& step,
                       tensorflow::RunGraphResponse& response);
  absl::Status Execute(const Registered& graph, int64_t step_id,
                       const tensorflow::ExecutorOpts& records,
                       SharedStep& step,
                       tensorflow::RunGraphResponse& response);

  DaemonState& daemon_;
  std::string task_;
  std::string master_task_;
  int64_t master_incarnation_ = 0;
  std::shared_ptr<Peers> peers_;
  // Null if the session shares the daemon's variables.
  std::unique_ptr<ResourceStore> isolated_;

  std::mutex mutex_;
  // The sessions, by serialised config. A master sends the same config with all
  // its graphs.
  std::map<std::string, std::unique_ptr<Session>> sessions_;
  HandleTable<const Registered> graphs_{"graph", kMaxGraphs};
  RecentRequests requests_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_WORKER_WORKER_SESSION_H_
