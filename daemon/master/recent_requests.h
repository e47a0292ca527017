// A client sends a request again if the connection fails, with the same id. It
// must not run twice.

#ifndef STEPSCOPE_DAEMON_MASTER_RECENT_REQUESTS_H_
#define STEPSCOPE_DAEMON_MASTER_RECENT_REQUESTS_H_

#include <cstdint>
#include <deque>
#include <mutex>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"

namespace stepscope {

// Thread-safe.
class RecentRequests {
 public:
  static constexpr size_t kRemembered = 10'000;

  // Fails with ABORTED, as TensorFlow does, for an id that came before. A
  // request without an id has 0, and is always admitted.
  absl::Status Admit(int64_t id) {
    if (id == 0) return absl::OkStatus();
    const std::lock_guard lock(mutex_);
    if (!ids_.insert(id).second)
      return absl::AbortedError(
          "this request was received before, so it is not run again");
    order_.push_back(id);
    if (order_.size() > kRemembered) {
      ids_.erase(order_.front());
      order_.pop_front();
    }
    return absl::OkStatus();
  }

 private:
  std::mutex mutex_;
  absl::flat_hash_set<int64_t> ids_;
  std::deque<int64_t> order_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_MASTER_RECENT_REQUESTS_H_
