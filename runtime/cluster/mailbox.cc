#include "runtime/cluster/mailbox.h"

#include <utility>

#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

// Keeps the trace of an endless loop from filling the memory.
constexpr size_t kMaxArrivals = 100'000;

}  // namespace

absl::Status Mailbox::Put(const std::string& key,
                          absl::StatusOr<Tensor> value) {
  std::unique_lock lock(mutex_);
  RETURN_IF_ERROR(aborted_);
  if (auto taker = takers_.extract(key); !taker.empty()) {
    lock.unlock();
    taker.mapped()(std::move(value));
  } else if (!values_.try_emplace(key, std::move(value)).second) {
    return InvalidArgument("the tensor ", key, " was sent twice");
  }
  return absl::OkStatus();
}

Abandon Mailbox::Take(const std::string& key, Received received) {
  std::unique_lock lock(mutex_);
  absl::StatusOr<Tensor> outcome;
  if (!aborted_.ok()) {
    outcome = aborted_;
  } else if (auto value = values_.extract(key); !value.empty()) {
    outcome = std::move(value.mapped());
  } else if (takers_.contains(key)) {
    outcome = InvalidArgument("the tensor ", key, " was asked for twice");
  } else {
    takers_[key] = std::move(received);
    return [self = shared_from_this(), key](const absl::Status& reason) {
      self->Withdraw(key, reason);
    };
  }
  lock.unlock();
  received(std::move(outcome));
  return nullptr;
}

void Mailbox::Withdraw(const std::string& key, const absl::Status& reason) {
  std::unique_lock lock(mutex_);
  const auto taker = takers_.extract(key);
  lock.unlock();
  if (!taker.empty()) taker.mapped()(reason);
}

void Mailbox::Abort(const absl::Status& reason) {
  std::unique_lock lock(mutex_);
  aborted_.Update(reason);
  const auto values = std::exchange(values_, {});
  const auto takers = std::exchange(takers_, {});
  lock.unlock();
  for (const auto& [key, received] : takers) received(reason);
}

void Mailbox::Log(Arrival arrival) {
  const std::lock_guard lock(mutex_);
  if (log_.size() < kMaxArrivals) log_.push_back(std::move(arrival));
}

std::vector<Arrival> Mailbox::TakeLog() {
  const std::lock_guard lock(mutex_);
  return std::exchange(log_, {});
}

bool Mailbox::is_blank() const {
  const std::lock_guard lock(mutex_);
  return values_.empty() && takers_.empty() && aborted_.ok() && log_.empty();
}

}  // namespace stepscope
