// The steps that this process has a part in, by their ids in the cluster.

#ifndef STEPSCOPE_DAEMON_CLUSTER_STEP_TABLE_H_
#define STEPSCOPE_DAEMON_CLUSTER_STEP_TABLE_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "runtime/cluster/mailbox.h"
#include "runtime/core/cancellation.h"

namespace stepscope {

struct SharedStep {
  // Stops all that runs for the step here, and tells those who ask for its
  // tensors why.
  void Abort(const absl::Status& reason) {
    mailbox->Abort(reason);
    aborted.Cancel(reason);
  }

  const std::shared_ptr<Mailbox> mailbox = std::make_shared<Mailbox>();
  Cancellation aborted;

  std::mutex mutex;
  // The state that lives between the calls of a partial run. It comes last,
  // because it uses the other members.
  std::shared_ptr<void> partial_run;
};

// Thread-safe. Whoever names a step first opens it: a peer may ask for a tensor
// before the step has begun here.
class StepTable {
 public:
  using Time = std::chrono::steady_clock::time_point;
  // A step whose master has died is dropped after this long.
  static constexpr std::chrono::hours kExpiry{1};

  std::shared_ptr<SharedStep> Open(int64_t id);
  void End(int64_t id);
  void AbortAll(const absl::Status& reason);
  void DropUnused(Time now);

 private:
  struct Entry {
    std::shared_ptr<SharedStep> step = std::make_shared<SharedStep>();
    Time last_used;
  };

  std::mutex mutex_;
  absl::flat_hash_map<int64_t, Entry> entries_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_CLUSTER_STEP_TABLE_H_
