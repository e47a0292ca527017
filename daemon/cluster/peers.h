// Calls to the other tasks of a cluster, ours or stock.

#ifndef STEPSCOPE_DAEMON_CLUSTER_PEERS_H_
#define STEPSCOPE_DAEMON_CLUSTER_PEERS_H_

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/strings/cord.h"
#include "daemon/cluster/task.h"
#include "google/protobuf/message_lite.h"
#include "runtime/cluster/rendezvous.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace stepscope {

// Thread-safe. Each session has its own connections, so that a task which was
// down a moment ago does not still seem so. An error names the task.
class Peers final : public OtherTasks {
 public:
  using Message = google::protobuf::MessageLite;
  using Replied = std::function<void(absl::StatusOr<absl::Cord>)>;

  struct Call {
    std::string task;
    // The name of a method of WorkerService, or the whole path of any method.
    std::string_view method;
    const Message& request;
    // 0 sets no limit.
    std::chrono::seconds timeout{0};
    // Whether a task that is not up yet is waited for.
    bool waits_for_task = false;
  };

  Peers(ClusterSpec cluster, Task& own)
      : cluster_(std::move(cluster)), own_(own) {}

  ClusterSpec cluster() const;
  void Update(ClusterSpec cluster);

  // `replied` is called once, on a thread that it must not block. The call may
  // outlive this object.
  Abandon Start(const Call& call, Replied replied);
  absl::Status Ask(const Call& call, Message& response,
                   Cancellation* cancellation = nullptr);
  // Sends a request without waiting for its reply. It suits a request that only
  // frees something, since the end of the session frees that too.
  void Tell(const std::string& task, std::string_view method,
            const Message& request);

  Abandon Fetch(int64_t step_id, const TransferKey& key,
                Received received) override;
  Abandon Join(const std::string& task, Contribution contribution,
               Received received) override;

 private:
  mutable std::mutex mutex_;
  ClusterSpec cluster_;
  // The open channels, by address.
  std::map<std::string, std::shared_ptr<grpc::Channel>> channels_;
  Task& own_;
};

// Adds the task's name to an error that the task reported in a reply's body.
absl::Status ErrorOfTask(const absl::Status& status, std::string_view task);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_CLUSTER_PEERS_H_
