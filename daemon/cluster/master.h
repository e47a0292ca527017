// Runs a session's steps on a cluster, as its master.

#ifndef STEPSCOPE_DAEMON_CLUSTER_MASTER_H_
#define STEPSCOPE_DAEMON_CLUSTER_MASTER_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/cluster/cluster_plan.h"
#include "proto/tensorflow/worker.pb.h"
#include "runtime/passes/tasks/split_tasks.h"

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
    tensorflow::ConfigProto config;
    // Those of this task are passed over.
    std::vector<tensorflow::DeviceAttributes> devices;
    SplitOptions options;
  };

  static absl::StatusOr<std::unique_ptr<Master>> Create(Setting setting);

  // Of the other tasks.
  const std::vector<tensorflow::DeviceAttributes>& other_devices() const {
    return setting_.devices;
  }

  // `functions` has the library and the versions that the graph came with.
  absl::StatusOr<std::shared_ptr<const ClusterPlan>> Plan(
      const Graph& graph, const tensorflow::GraphDef& functions,
      const StepSignature& signature, const tensorflow::RunOptions& run_options,
      ResourceHomes* homes);

  // As Session::Run, with the other tasks' records merged in.
  absl::StatusOr<std::vector<Tensor>> Run(const ClusterPlan& plan,
                                          absl::Span<const Tensor> feeds,
                                          StepOptions options);

  // Ends the steps in flight, and any later ones, with CANCELLED.
  void Close();

 private:
  explicit Master(Setting setting) : setting_(std::move(setting)) {}

  Setting setting_;
  ClusterDevices cluster_;
  std::string leader_;
  Cancellation closed_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_CLUSTER_MASTER_H_
