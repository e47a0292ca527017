#include "runtime/devices/gpu/event_poller.h"

#include <sys/prctl.h>

#include <algorithm>
#include <utility>

namespace stepscope {

EventPoller::~EventPoller() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void EventPoller::Then(std::shared_ptr<StreamEvent> event, bool is_awaited,
                       Action action) {
  const std::lock_guard lock(mutex_);
  added_.push_back({std::move(event), is_awaited, std::move(action)});
  has_awaited_ |= is_awaited;
  if (!thread_.joinable()) thread_ = std::thread([this] { Poll(); });
  if (is_awaited || is_idle_) wake_.notify_one();
}

void EventPoller::Poll() {
  // Linux would otherwise add up to 50 µs to each sleep.
  prctl(PR_SET_TIMERSLACK, 1000);
  std::vector<Pending> pending;
  std::unique_lock lock(mutex_);
  while (true) {
    is_idle_ = pending.empty();
    wake_.wait(lock, [&] { return !is_idle_ || !added_.empty() || stopping_; });
    is_idle_ = false;
    if (pending.empty() && added_.empty()) return;
    std::ranges::move(added_, std::back_inserter(pending));
    added_.clear();
    has_awaited_ = false;
    const bool is_stopping = stopping_;
    lock.unlock();
    std::erase_if(pending, [](const Pending& each) {
      const absl::StatusOr<bool> reached = each.event->IsReached();
      if (reached.ok() && !*reached) return false;
      each.action(reached.status());
      return true;
    });
    lock.lock();
    if (pending.empty()) continue;
    const bool is_active =
        is_stopping || std::ranges::any_of(pending, &Pending::is_awaited);
    wake_.wait_for(lock, is_active ? delays_.active : delays_.inactive,
                   [&] { return has_awaited_ || stopping_ != is_stopping; });
  }
}

}  // namespace stepscope
