#include "daemon/state/call_watcher.h"

#include <chrono>
#include <utility>

namespace stepscope {
namespace {

constexpr std::chrono::milliseconds kInterval(20);

}  // namespace

CallWatcher::Call::Call(CallWatcher& watcher,
                        std::function<bool()> is_abandoned)
    : watcher_(watcher), is_abandoned_(std::move(is_abandoned)) {
  const std::lock_guard lock(watcher_.mutex_);
  if (!watcher_.closed_.ok()) cancellation_.Cancel(watcher_.closed_);
  watcher_.calls_.push_back(this);
  watcher_.saw_call_ = true;
  if (std::exchange(watcher_.asleep_, false)) watcher_.wake_.notify_one();
}

CallWatcher::Call::~Call() {
  const std::lock_guard lock(watcher_.mutex_);
  std::erase(watcher_.calls_, this);
}

void CallWatcher::CancelAll(const absl::Status& reason) {
  const std::lock_guard lock(mutex_);
  closed_ = reason;
  for (Call* call : calls_) call->cancellation_.Cancel(reason);
}

void CallWatcher::Watch(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    // Staying awake between the steps of a loop spares each one a wake-up call.
    asleep_ = !std::exchange(saw_call_, false) && calls_.empty();
    wake_.wait(lock, stop, [this] { return !asleep_; });
    wake_.wait_for(lock, stop, kInterval, [] { return false; });
    for (Call* call : calls_) {
      if (!call->cancellation_.cancelled() && call->is_abandoned_()) {
        call->cancellation_.Cancel(
            absl::CancelledError("the client is no longer waiting"));
      }
    }
  }
}

}  // namespace stepscope
