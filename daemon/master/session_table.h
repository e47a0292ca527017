// The sessions that TensorFlow clients have open, by handle. A client that dies
// closes nothing, so the table is bounded and forgets abandoned sessions.

#ifndef STEPSCOPE_DAEMON_MASTER_SESSION_TABLE_H_
#define STEPSCOPE_DAEMON_MASTER_SESSION_TABLE_H_

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"

namespace stepscope {

class ClientSession;

// Thread-safe. A session counts as in use while anyone else holds it.
class SessionTable {
 public:
  using Time = std::chrono::steady_clock::time_point;

  static constexpr int kMaxSessions = 256;
  // Long enough for a notebook that is left over a weekend.
  static constexpr std::chrono::hours kExpiry{72};
  // In a full table, a session unused for this long makes way for a new one.
  static constexpr std::chrono::minutes kExpiryWhenFull{10};

  // One that no other daemon gives out.
  static std::string NewHandle();

  // RESOURCE_EXHAUSTED if the table is full.
  absl::Status Add(const std::string& handle,
                   std::shared_ptr<ClientSession> session, Time now);

  // Both fail with ABORTED, which tells TensorFlow to make a new session.
  absl::StatusOr<std::shared_ptr<ClientSession>> Find(std::string_view handle,
                                                      Time now);
  absl::StatusOr<std::shared_ptr<ClientSession>> Remove(
      std::string_view handle);

  std::vector<std::shared_ptr<ClientSession>> RemoveAll();

  // Returns how many were dropped.
  int DropExpired(Time now);

  int size() const;

 private:
  struct Entry {
    bool UnusedSince(Time time) const {
      return session.use_count() == 1 && last_used <= time;
    }

    std::shared_ptr<ClientSession> session;
    Time last_used;
  };

  mutable std::mutex mutex_;
  absl::flat_hash_map<std::string, Entry> entries_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_MASTER_SESSION_TABLE_H_
