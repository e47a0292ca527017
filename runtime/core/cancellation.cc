#include "runtime/core/cancellation.h"

#include <utility>

namespace stepscope {

Cancellation::Subscription::Subscription(Cancellation& source,
                                         Callback callback)
    : source_(source), callback_(std::move(callback)) {
  const std::lock_guard lock(source_.mutex_);
  next_ = std::exchange(source_.subscriptions_, this);
  if (next_ != nullptr) next_->previous_ = this;
  if (source_.cancelled()) callback_(source_.reason_);
}

Cancellation::Subscription::~Subscription() {
  const std::lock_guard lock(source_.mutex_);
  (previous_ != nullptr ? previous_->next_ : source_.subscriptions_) = next_;
  if (next_ != nullptr) next_->previous_ = previous_;
}

void Cancellation::Cancel(const absl::Status& reason) {
  const std::lock_guard lock(mutex_);
  if (cancelled()) return;
  reason_ = reason;
  cancelled_.store(true, std::memory_order_release);
  for (const Subscription* each = subscriptions_; each != nullptr;
       each = each->next_) {
    each->callback_(reason);
  }
}

void Cancellation::Reset() {
  cancelled_.store(false, std::memory_order_relaxed);
  reason_ = absl::OkStatus();
}

}  // namespace stepscope
