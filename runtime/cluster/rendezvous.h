// What one run of a plan exchanges with other plans, here and on other tasks.

#ifndef STEPSCOPE_RUNTIME_CLUSTER_RENDEZVOUS_H_
#define STEPSCOPE_RUNTIME_CLUSTER_RENDEZVOUS_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "runtime/cluster/collective_table.h"
#include "runtime/cluster/mailbox.h"

namespace stepscope {

// The seam to the network. An error names the task that it came from.
class OtherTasks {
 public:
  virtual ~OtherTasks() = default;

  virtual Abandon Fetch(int64_t step_id, const TransferKey& key,
                        Received received) = 0;
  // Joins a collective op whose members meet at another task.
  virtual Abandon Join(const std::string& task, Contribution contribution,
                       Received received) = 0;
};

// Thread-safe. A rendezvous must outlive the waits that were started on it.
class Rendezvous {
 public:
  struct Setting {
    std::string task;
    int64_t step_id = 0;
    std::shared_ptr<Mailbox> mailbox;
    CollectiveTable& collectives;
    // Null outside a cluster.
    OtherTasks* others = nullptr;
    // The task at which collectives meet; empty for this task.
    std::string leader;
    int64_t collective_graph_key = 0;
    bool logs_arrivals = false;
  };

  explicit Rendezvous(Setting setting) : setting_(std::move(setting)) {}

  // Never waits: the receiver comes for the tensor.
  absl::Status Send(const TransferKey& key, Tensor value,
                    const DeviceObserver* observer = nullptr) const;
  void Receive(const TransferKey& key, Received received);
  absl::StatusOr<Tensor> Receive(const TransferKey& key);

  void Contribute(Contribution contribution, Received received);

  // Ends the waits that were started on this rendezvous, now and later.
  void Abort(const absl::Status& reason);

 private:
  void Await(Received received, absl::FunctionRef<Abandon(Received)> start);

  const Setting setting_;
  std::mutex mutex_;
  absl::Status aborted_;
  absl::flat_hash_map<int64_t, Abandon> waits_;
  int64_t next_wait_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CLUSTER_RENDEZVOUS_H_
