#include "runtime/cluster/rendezvous.h"

#include <algorithm>
#include <future>
#include <utility>

#include "absl/time/clock.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

absl::Status NoCluster(std::string_view task) {
  return FailedPrecondition("it needs the task ", task,
                            ", but the step does not run in a cluster");
}

int64_t NowMicros() { return absl::ToUnixMicros(absl::Now()); }

}  // namespace

absl::Status Rendezvous::Send(const TransferKey& key, Tensor value,
                              const DeviceObserver* observer) const {
  if (value.has_value()) {
    ASSIGN_OR_RETURN(value, value.OnHost(DefaultAllocator(), observer));
  }
  return setting_.mailbox->Put(key.ToString(), std::move(value));
}

void Rendezvous::Receive(const TransferKey& key, Received received) {
  if (TaskOf(key.source) == setting_.task) {
    return Await(std::move(received), [&](Received end) {
      return setting_.mailbox->Take(key.ToString(), std::move(end));
    });
  }
  if (setting_.others == nullptr)
    return received(NoCluster(TaskOf(key.source)));
  if (setting_.logs_arrivals) {
    received = [this, key, start = NowMicros(),
                inner = std::move(received)](absl::StatusOr<Tensor> value) {
      if (value.ok() && value->has_value())
        setting_.mailbox->Log({key, value->num_bytes(), start, NowMicros()});
      inner(std::move(value));
    };
  }
  Await(std::move(received), [&](Received end) {
    return setting_.others->Fetch(setting_.step_id, key, std::move(end));
  });
}

absl::StatusOr<Tensor> Rendezvous::Receive(const TransferKey& key) {
  const auto promise = std::make_shared<std::promise<absl::StatusOr<Tensor>>>();
  Receive(key, [promise](absl::StatusOr<Tensor> value) {
    promise->set_value(std::move(value));
  });
  return promise->get_future().get();
}

void Rendezvous::Contribute(Contribution contribution, Received received) {
  contribution.graph_key = setting_.collective_graph_key;
  const std::string& leader = setting_.leader;
  const bool meets_here = leader.empty() || leader == setting_.task;
  if (!meets_here && setting_.others == nullptr)
    return received(NoCluster(leader));
  Await(std::move(received), [&](Received end) {
    return meets_here ? setting_.collectives.Join(std::move(contribution),
                                                  std::move(end))
                      : setting_.others->Join(leader, std::move(contribution),
                                              std::move(end));
  });
}

void Rendezvous::Await(Received received,
                       absl::FunctionRef<Abandon(Received)> start) {
  std::unique_lock lock(mutex_);
  if (const absl::Status reason = aborted_; !reason.ok()) {
    lock.unlock();
    return received(reason);
  }
  const int64_t id = next_wait_++;
  waits_[id] = nullptr;
  lock.unlock();

  Abandon abandon = start(
      [this, id, received = std::move(received)](absl::StatusOr<Tensor> value) {
        {
          const std::lock_guard guard(mutex_);
          waits_.erase(id);
        }
        received(std::move(value));
      });

  lock.lock();
  if (!waits_.contains(id)) return;
  if (const absl::Status reason = aborted_; !reason.ok()) {
    lock.unlock();
    return abandon(reason);
  }
  waits_[id] = std::move(abandon);
}

void Rendezvous::Abort(const absl::Status& reason) {
  std::unique_lock lock(mutex_);
  if (!aborted_.ok()) return;
  aborted_ = reason;
  const auto waits = waits_;
  lock.unlock();
  for (const auto& [id, abandon] : waits) {
    if (abandon != nullptr) abandon(reason);
  }
}

}  // namespace stepscope
