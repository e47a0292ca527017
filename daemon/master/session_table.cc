#include "daemon/master/session_table.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/random/random.h"
#include "absl/strings/str_cat.h"

namespace stepscope {
namespace {

absl::Status UnknownSession(std::string_view handle) {
  return absl::AbortedError(absl::StrCat(
      "there is no session '", handle,
      "': it was closed or went unused for too long, or the daemon was "
      "restarted; create a new session"));
}

}  // namespace

// Ending a session joins its threads, so dropped ones are held until the lock
// has been released.

std::string SessionTable::NewHandle() {
  return absl::StrCat(
      absl::Hex(absl::Uniform<uint64_t>(absl::BitGen()), absl::kZeroPad16));
}

absl::Status SessionTable::Add(const std::string& handle,
                               std::shared_ptr<ClientSession> session,
                               Time now) {
  std::shared_ptr<ClientSession> dropped;
  const std::lock_guard lock(mutex_);
  if (entries_.size() >= kMaxSessions) {
    const auto oldest = std::min_element(
        entries_.begin(), entries_.end(), [](const auto& a, const auto& b) {
          return a.second.last_used < b.second.last_used;
        });
    if (!oldest->second.UnusedSince(now - kExpiryWhenFull)) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the daemon already has ", kMaxSessions,
                       " open sessions; close some with Session.close()"));
    }
    dropped = std::move(oldest->second.session);
    entries_.erase(oldest);
  }
  entries_[handle] = {std::move(session), now};
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<ClientSession>> SessionTable::Find(
    std::string_view handle, Time now) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(handle);
  if (found == entries_.end()) return UnknownSession(handle);
  found->second.last_used = now;
  return found->second.session;
}

absl::StatusOr<std::shared_ptr<ClientSession>> SessionTable::Remove(
    std::string_view handle) {
  const std::lock_guard lock(mutex_);
  auto removed = entries_.extract(handle);
  if (removed.empty()) return UnknownSession(handle);
  return std::move(removed.mapped().session);
}

std::vector<std::shared_ptr<ClientSession>> SessionTable::RemoveAll() {
  std::vector<std::shared_ptr<ClientSession>> removed;
  const std::lock_guard lock(mutex_);
  removed.reserve(entries_.size());
  for (auto& [handle, entry] : entries_)
    removed.push_back(std::move(entry.session));
  entries_.clear();
  return removed;
}

int SessionTable::DropExpired(Time now) {
  std::vector<std::shared_ptr<ClientSession>> dropped;
  const std::lock_guard lock(mutex_);
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto each = next++;
    Entry& entry = each->second;
    if (entry.session.use_count() > 1) entry.last_used = now;
    if (entry.UnusedSince(now - kExpiry)) {
      dropped.push_back(std::move(entry.session));
      entries_.erase(each);
    }
  }
  return static_cast<int>(dropped.size());
}

int SessionTable::size() const {
  const std::lock_guard lock(mutex_);
  return static_cast<int>(entries_.size());
}

}  // namespace stepscope
