// Keeps the plans that were used last.

#ifndef STEPSCOPE_RUNTIME_SESSION_PLAN_CACHE_H_
#define STEPSCOPE_RUNTIME_SESSION_PLAN_CACHE_H_

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "runtime/core/status_macros.h"

namespace stepscope {

// The number of plans that each session keeps.
inline constexpr size_t kMaxCachedPlans = 64;

// Thread-safe.
template <typename Key, typename Plan>
class PlanCache {
 public:
  using Found = absl::StatusOr<std::shared_ptr<const Plan>>;

  explicit PlanCache(size_t capacity = kMaxCachedPlans) : capacity_(capacity) {}

  // No lock is held during `make`. If two calls make the same plan at once,
  // both get the plan that was finished first.
  Found Find(const Key& key, absl::FunctionRef<Found()> make) {
    std::unique_lock lock(mutex_);
    auto found = entries_.find(key);
    if (found == entries_.end()) {
      lock.unlock();
      ASSIGN_OR_RETURN(std::shared_ptr<const Plan> plan, make());
      lock.lock();
      if (entries_.size() >= capacity_) {
        entries_.erase(std::ranges::min_element(
            entries_, {},
            [](const auto& each) { return each.second.last_use; }));
      }
      found = entries_.try_emplace(key, Entry{std::move(plan)}).first;
    }
    found->second.last_use = ++uses_;
    return found->second.plan;
  }

  // Drops the least recently used plan that no caller holds. Returns false if
  // there is no such plan.
  bool DropAnIdlePlan() {
    const std::lock_guard lock(mutex_);
    auto oldest = entries_.end();
    for (auto each = entries_.begin(); each != entries_.end(); ++each) {
      if (each->second.plan.use_count() == 1 &&
          (oldest == entries_.end() ||
           each->second.last_use < oldest->second.last_use))
        oldest = each;
    }
    if (oldest == entries_.end()) return false;
    entries_.erase(oldest);
    return true;
  }

  void DropIf(absl::FunctionRef<bool(const Plan&)> is_stale) {
    const std::lock_guard lock(mutex_);
    std::erase_if(entries_, [&](const auto& each) {
      return is_stale(*each.second.plan);
    });
  }

 private:
  struct Entry {
    std::shared_ptr<const Plan> plan;
    int64_t last_use = 0;
  };

  const size_t capacity_;
  std::mutex mutex_;
  std::map<Key, Entry> entries_;
  int64_t uses_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_PLAN_CACHE_H_
