#include "runtime/executor/exchange.h"

#include <utility>

#include "runtime/core/status_macros.h"

namespace stepscope {

void Exchange::Feed(int index, Tensor value) {
  std::unique_lock lock(mutex_);
  const Receive receive = std::exchange(receivers_[index], nullptr);
  if (receive == nullptr) {
    feeds_[index] = std::move(value);
    return;
  }
  lock.unlock();
  receive(std::move(value));
}

absl::StatusOr<Tensor> Exchange::WaitForFetch(int index, Deadline deadline) {
  std::unique_lock lock(mutex_);
  // A step that succeeds has delivered everything.
  RETURN_IF_ERROR(Wait(lock, deadline, fetches_[index]));
  return *std::exchange(fetches_[index], std::nullopt);
}

absl::Status Exchange::WaitForEnd(Deadline deadline) {
  std::unique_lock lock(mutex_);
  return Wait(lock, deadline, std::nullopt);
}

absl::Status Exchange::Wait(std::unique_lock<std::mutex>& lock,
                            Deadline deadline,
                            const std::optional<Tensor>& arrived) {
  const auto is_ready = [&] { return arrived || outcome_; };
  if (!deadline) {
    changed_.wait(lock, is_ready);
  } else if (!changed_.wait_until(lock, *deadline, is_ready)) {
    return absl::DeadlineExceededError(
        "the partial run took longer than operation_timeout_in_ms");
  }
  return arrived ? absl::OkStatus() : *outcome_;
}

void Exchange::Await(int index, Receive receive) {
  std::unique_lock lock(mutex_);
  if (stopped_.ok() && !feeds_[index].has_value()) {
    receivers_[index] = std::move(receive);
    return;
  }
  absl::StatusOr<Tensor> value = std::move(feeds_[index]);
  if (!stopped_.ok()) value = stopped_;
  lock.unlock();
  receive(std::move(value));
}

void Exchange::Deliver(int index, Tensor value) {
  const std::lock_guard lock(mutex_);
  fetches_[index] = std::move(value);
  changed_.notify_all();
}

void Exchange::Stop(const absl::Status& reason) {
  std::unique_lock lock(mutex_);
  if (!stopped_.ok()) return;
  stopped_ = reason;
  std::vector<Receive> waiting(receivers_.size());
  waiting.swap(receivers_);
  lock.unlock();
  for (const Receive& receive : waiting) {
    if (receive != nullptr) receive(reason);
  }
}

void Exchange::End(const absl::Status& outcome) {
  const std::lock_guard lock(mutex_);
  outcome_ = outcome;
  changed_.notify_all();
}

}  // namespace stepscope
