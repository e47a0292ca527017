// Holds what one step has sent in this process, until its receivers take it.

#ifndef STEPSCOPE_RUNTIME_CLUSTER_MAILBOX_H_
#define STEPSCOPE_RUNTIME_CLUSTER_MAILBOX_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "runtime/cluster/transfer_key.h"
#include "runtime/cluster/waiting.h"

namespace stepscope {

// A tensor that came from another task.
struct Arrival {
  TransferKey key;
  int64_t bytes = 0;
  // Unix time.
  int64_t start_micros = 0;
  int64_t end_micros = 0;
};

// Thread-safe. A key is put once and taken once, in either order.
class Mailbox : public std::enable_shared_from_this<Mailbox> {
 public:
  // If `value` is an error, the receiver gets that error in place of a tensor.
  absl::Status Put(const std::string& key, absl::StatusOr<Tensor> value);
  Abandon Take(const std::string& key, Received received);

  // Drops the tensors, and fails every receiver, now or later.
  void Abort(const absl::Status& reason);

  // A traced step logs each tensor that arrives from another task.
  void Log(Arrival arrival);
  std::vector<Arrival> TakeLog();

  // Whether the mailbox is in the same state as a new mailbox.
  bool is_blank() const;

 private:
  void Withdraw(const std::string& key, const absl::Status& reason);

  mutable std::mutex mutex_;
  absl::flat_hash_map<std::string, absl::StatusOr<Tensor>> values_;
  absl::flat_hash_map<std::string, Received> takers_;
  absl::Status aborted_;
  std::vector<Arrival> log_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CLUSTER_MAILBOX_H_
