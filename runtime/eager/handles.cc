#include "runtime/eager/handles.h"

#include <chrono>

#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

constexpr std::chrono::milliseconds kCancellationInterval(20);

template <typename Key, typename Table>
void Remember(Key key, std::deque<Key>& order, Table& table) {
  order.push_back(key);
  if (order.size() <= Handles::kRemembered) return;
  table.erase(order.front());
  order.pop_front();
}

}  // namespace

void Handles::Begin(int64_t operation) {
  const std::lock_guard lock(mutex_);
  ++running_[operation];
}

void Handles::End(int64_t operation,
                  const absl::StatusOr<std::vector<Tensor>>& outputs,
                  absl::Span<const int32_t> numbers) {
  const std::lock_guard lock(mutex_);
  if (--running_[operation] == 0) running_.erase(operation);
  ended_.notify_all();
  if (!outputs.ok()) {
    if (failures_.try_emplace(operation, outputs.status()).second)
      Remember(operation, failure_order_, failures_);
    return;
  }
  for (int32_t i = 0; i < std::ssize(*outputs); ++i) {
    const HandleId id = {operation, i < std::ssize(numbers) ? numbers[i] : i};
    if (released_early_.erase(id) == 0) tensors_[id] = (*outputs)[i];
  }
}

absl::Status Handles::Wait(std::unique_lock<std::mutex>& lock,
                           int64_t operation, std::optional<HandleId> or_for,
                           const Cancellation& cancellation) {
  const auto has_come = [&] { return or_for && tensors_.contains(*or_for); };
  while (running_.contains(operation) && !has_come()) {
    RETURN_IF_ERROR(cancellation.status());
    ended_.wait_for(lock, kCancellationInterval);
  }
  const auto failure = failures_.find(operation);
  return failure == failures_.end() || has_come() ? absl::OkStatus()
                                                  : failure->second;
}

absl::StatusOr<std::optional<Tensor>> Handles::Get(
    HandleId id, const Cancellation& cancellation) {
  std::unique_lock lock(mutex_);
  RETURN_IF_ERROR(Wait(lock, id.first, id, cancellation));
  const auto found = tensors_.find(id);
  if (found == tensors_.end()) return std::nullopt;
  return found->second;
}

absl::Status Handles::WaitFor(int64_t operation,
                              const Cancellation& cancellation) {
  std::unique_lock lock(mutex_);
  return Wait(lock, operation, std::nullopt, cancellation);
}

absl::Status Handles::WaitForAll(const Cancellation& cancellation) {
  std::unique_lock lock(mutex_);
  absl::Status outcome;
  for (const auto running = running_; const auto& [operation, parts] : running)
    outcome.Update(Wait(lock, operation, std::nullopt, cancellation));
  return outcome;
}

void Handles::Release(HandleId id) {
  std::unique_lock lock(mutex_);
  const auto released = tensors_.extract(id);
  if (released.empty() && released_early_.insert(id).second)
    Remember(id, release_order_, released_early_);
  // Freeing a dataset or a large tensor takes a while, so it happens outside
  // the lock.
  lock.unlock();
}

}  // namespace stepscope
