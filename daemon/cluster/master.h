// Plans a session's steps for a cluster, as its master: cuts each step among
// the tasks, and registers the other tasks' parts with them.

#ifndef STEPSCOPE_DAEMON_CLUSTER_MASTER_H_
#define STEPSCOPE_DAEMON_CLUSTER_MASTER_H_

#include <memory>
#include <string>
#include <vector>

#include "daemon/cluster/peers.h"
#include "proto/tensorflow/worker.pb.h"
#include "runtime/passes/tasks/split_tasks.h"
#include "runtime/session/session.h"

namespace stepscope {

// Thread-safe.
class Master {
 public:
  // A session that is open on every task.
  struct Setting {
    Task& task;
    // Runs this task's parts, and must outlive the master.
    Session& session;
    std::shared_ptr<Peers> peers;
    std::string session_handle;
    // The config is only sent to the other tasks, which resolve it themselves.
    tensorflow::ConfigProto config;
    // The full name of the task at which collectives meet; empty for this task.
    std::string leader;
    // The devices of the cluster. Any that belong to this task are ignored.
    std::vector<tensorflow::DeviceAttributes> devices;
    SplitOptions options;
  };

  static absl::StatusOr<std::unique_ptr<Master>> Create(Setting setting);

  // The devices of the other tasks.
  const std::vector<tensorflow::DeviceAttributes>& other_devices() const {
    return setting_.devices;
  }

  // `functions` has the library and the versions that the graph came with.
  absl::StatusOr<std::shared_ptr<const StepPlan>> Plan(
      const Graph& graph, const tensorflow::GraphDef& functions,
      const StepSignature& signature, const tensorflow::RunOptions& run_options,
      ResourceHomes* homes);

  // Ends the steps in flight, and all later steps, with CANCELLED.
  void Close();

 private:
  explicit Master(Setting setting) : setting_(std::move(setting)) {}

  Setting setting_;
  ClusterDevices cluster_;
  const std::shared_ptr<Cancellation> closed_ =
      std::make_shared<Cancellation>();
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_CLUSTER_MASTER_H_
