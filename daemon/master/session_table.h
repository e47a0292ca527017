// The sessions or contexts that TensorFlow clients have open, by handle. A
// client that dies closes nothing, so the table is bounded and forgets
// abandoned sessions.

#ifndef STEPSCOPE_DAEMON_MASTER_SESSION_TABLE_H_
#define STEPSCOPE_DAEMON_MASTER_SESSION_TABLE_H_

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace stepscope {

class MasterSession;

// Thread-safe. A session counts as in use while anyone else holds it.
class UntypedSessionTable {
 public:
  using Time = std::chrono::steady_clock::time_point;

  static constexpr int kMaxSessions = 256;
  // Long enough for a notebook that is left over a weekend.
  static constexpr std::chrono::hours kExpiry{72};
  // In a full table, a session that has been unused for this long makes way for
  // a new session.
  static constexpr std::chrono::minutes kExpiryWhenFull{10};

  // Returns a handle that no other daemon gives out.
  static std::string NewHandle();

  // RESOURCE_EXHAUSTED if the table is full.
  absl::Status Add(const std::string& handle, std::shared_ptr<void> session,
                   Time now, std::chrono::seconds expiry = kExpiry);

  // Both fail with ABORTED, which tells TensorFlow to make a new session.
  absl::StatusOr<std::shared_ptr<void>> Find(std::string_view handle, Time now);
  absl::StatusOr<std::shared_ptr<void>> Remove(std::string_view handle);

  std::vector<std::shared_ptr<void>> RemoveIf(
      absl::FunctionRef<bool(const void*)> chooses);

  // Returns how many were dropped.
  int DropExpired(Time now);

  int size() const;

 private:
  struct Entry {
    bool UnusedSince(Time time) const {
      return session.use_count() == 1 && last_used <= time;
    }

    std::shared_ptr<void> session;
    Time last_used;
    std::chrono::seconds expiry;
  };

  mutable std::mutex mutex_;
  absl::flat_hash_map<std::string, Entry> entries_;
};

// The table for one kind of session, whose class need not be complete.
template <typename T>
class SessionTableOf : public UntypedSessionTable {
 public:
  using Found = absl::StatusOr<std::shared_ptr<T>>;

  Found Find(std::string_view handle, Time now) {
    return Typed(UntypedSessionTable::Find(handle, now));
  }
  Found Remove(std::string_view handle) {
    return Typed(UntypedSessionTable::Remove(handle));
  }

  std::vector<std::shared_ptr<T>> RemoveIf(
      absl::FunctionRef<bool(const T&)> chooses) {
    std::vector<std::shared_ptr<T>> removed;
    for (const auto& each :
         UntypedSessionTable::RemoveIf([&](const void* session) {
           return chooses(*static_cast<const T*>(session));
         }))
      removed.push_back(std::static_pointer_cast<T>(each));
    return removed;
  }
  std::vector<std::shared_ptr<T>> RemoveAll() {
    return RemoveIf([](const T&) { return true; });
  }

 private:
  static Found Typed(const absl::StatusOr<std::shared_ptr<void>>& session) {
    if (!session.ok()) return session.status();
    return std::static_pointer_cast<T>(*session);
  }
};

using SessionTable = SessionTableOf<MasterSession>;

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_MASTER_SESSION_TABLE_H_
