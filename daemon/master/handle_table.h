// A bounded set of things that a client refers to by number.

#ifndef STEPSCOPE_DAEMON_MASTER_HANDLE_TABLE_H_
#define STEPSCOPE_DAEMON_MASTER_HANDLE_TABLE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>

#include "runtime/core/status_macros.h"

namespace stepscope {

// Thread-safe. Handles count from 0, and are never given out twice.
template <typename T>
class HandleTable {
 public:
  // `kind` names a T in errors.
  HandleTable(std::string_view kind, size_t limit)
      : kind_(kind), limit_(limit) {}

  absl::StatusOr<int64_t> Add(std::shared_ptr<T> item) {
    const std::lock_guard lock(mutex_);
    if (items_.size() >= limit_)
      return absl::ResourceExhaustedError(absl::StrCat(
          "the session already has ", limit_, " ", kind_, "s open"));
    items_[next_] = std::move(item);
    return next_++;
  }

  absl::StatusOr<std::shared_ptr<T>> Find(int64_t handle) const {
    const std::lock_guard lock(mutex_);
    const auto found = items_.find(handle);
    if (found != items_.end()) return found->second;
    return InvalidArgument("there is no ", kind_, " ", handle,
                           ": it has ended, or never began");
  }

  absl::Status Remove(int64_t handle) {
    // Outlives the lock.
    ASSIGN_OR_RETURN(const std::shared_ptr<T> item, Find(handle));
    const std::lock_guard lock(mutex_);
    items_.erase(handle);
    return absl::OkStatus();
  }

 private:
  const std::string_view kind_;
  const size_t limit_;
  mutable std::mutex mutex_;
  std::map<int64_t, std::shared_ptr<T>> items_;
  int64_t next_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_MASTER_HANDLE_TABLE_H_
