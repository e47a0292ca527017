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

std::string UntypedSessionTable::NewHandle() {
  return absl::StrCat(
      absl::Hex(absl::Uniform<uint64_t>(absl::BitGen()), absl::kZeroPad16));
}

absl::Status UntypedSessionTable::Add(const std::string& handle,
                                      std::shared_ptr<void> session, Time now,
                                      std::chrono::seconds expiry) {
  std::shared_ptr<void> dropped;
  std::shared_ptr<void> replaced;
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
  Entry& entry = entries_[handle];
  replaced = std::move(entry.session);
  entry = {std::move(session), now, expiry};
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<void>> UntypedSessionTable::Find(
    std::string_view handle, Time now) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(handle);
  if (found == entries_.end()) return UnknownSession(handle);
  found->second.last_used = now;
  return found->second.session;
}

absl::StatusOr<std::shared_ptr<void>> UntypedSessionTable::Remove(
    std::string_view handle) {
  const std::lock_guard lock(mutex_);
  auto removed = entries_.extract(handle);
  if (removed.empty()) return UnknownSession(handle);
  return std::move(removed.mapped().session);
}

std::vector<std::shared_ptr<void>> UntypedSessionTable::RemoveIf(
    absl::FunctionRef<bool(const void*)> chooses) {
  std::vector<std::shared_ptr<void>> removed;
  const std::lock_guard lock(mutex_);
  absl::erase_if(entries_, [&](const auto& entry) {
    if (!chooses(entry.second.session.get())) return false;
    removed.push_back(entry.second.session);
    return true;
  });
  return removed;
}

int UntypedSessionTable::DropExpired(Time now) {
  std::vector<std::shared_ptr<void>> dropped;
  const std::lock_guard lock(mutex_);
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto each = next++;
    Entry& entry = each->second;
    if (entry.session.use_count() > 1) entry.last_used = now;
    if (entry.UnusedSince(now - entry.expiry)) {
      dropped.push_back(std::move(entry.session));
      entries_.erase(each);
    }
  }
  return static_cast<int>(dropped.size());
}

int UntypedSessionTable::size() const {
  const std::lock_guard lock(mutex_);
  return static_cast<int>(entries_.size());
}

}  // namespace stepscope
