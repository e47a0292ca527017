#include "daemon/cluster/step_table.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

namespace stepscope {

std::shared_ptr<SharedStep> StepTable::Open(int64_t id) {
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_[id];
  entry.last_used = std::chrono::steady_clock::now();
  return entry.step;
}

void StepTable::End(int64_t id) {
  std::unique_lock lock(mutex_);
  const auto ended = entries_.extract(id);
  lock.unlock();
  if (!ended.empty())
    ended.mapped().step->Abort(
        absl::AbortedError(absl::StrCat("step ", id, " is over")));
}

void StepTable::AbortAll(const absl::Status& reason) {
  std::unique_lock lock(mutex_);
  const auto entries = std::exchange(entries_, {});
  lock.unlock();
  for (const auto& [id, entry] : entries) entry.step->Abort(reason);
}

void StepTable::DropUnused(Time now) {
  // Ending a partial run joins its thread, so that waits for the lock's
  // release.
  std::vector<std::shared_ptr<SharedStep>> dropped;
  const std::lock_guard lock(mutex_);
  absl::erase_if(entries_, [&](auto& pair) {
    Entry& entry = pair.second;
    if (entry.step.use_count() > 1) {
      entry.last_used = now;
      return false;
    }
    const std::lock_guard step_lock(entry.step->mutex);
    const bool is_blank =
        entry.step->mailbox->is_blank() && entry.step->partial_run == nullptr;
    if (!is_blank && entry.last_used + kExpiry > now) return false;
    dropped.push_back(entry.step);
    return true;
  });
}

}  // namespace stepscope
