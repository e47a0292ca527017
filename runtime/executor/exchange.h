// Where the feeds of a partial step arrive, and its fetches leave, while it
// runs.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_EXCHANGE_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_EXCHANGE_H_

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/core/cancellation.h"
#include "runtime/core/tensor.h"

namespace stepscope {

// Thread-safe, and for one step.
class Exchange {
 public:
  using Receive = std::function<void(absl::StatusOr<Tensor>)>;

  using Deadline = std::optional<std::chrono::steady_clock::time_point>;

  Exchange(int num_feeds, int num_fetches)
      : feeds_(num_feeds), receivers_(num_feeds), fetches_(num_fetches) {}

  // The caller of the partial run uses these methods. A dead fetch is a tensor
  // without a value.
  void Feed(int index, Tensor value);
  absl::StatusOr<Tensor> WaitForFetch(int index, Deadline deadline);
  absl::Status WaitForEnd(Deadline deadline);

  // The step uses these methods. `receive` is called once, without the lock.
  void Await(int index, Receive receive);
  void Deliver(int index, Tensor value);
  // Fails every instruction that waits for a feed, now or later.
  void Stop(const absl::Status& reason);
  void End(const absl::Status& outcome);

 private:
  // Waits until `arrived` holds or the step ends.
  absl::Status Wait(std::unique_lock<std::mutex>& lock, Deadline deadline,
                    const std::optional<Tensor>& arrived);
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Tensor> feeds_;
  std::vector<Receive> receivers_;
  std::vector<std::optional<Tensor>> fetches_;
  absl::Status stopped_;
  std::optional<absl::Status> outcome_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_EXCHANGE_H_
