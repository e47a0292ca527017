// The tensors that an eager client holds handles to, and the fate of the
// operations that make them.

#ifndef STEPSCOPE_RUNTIME_EAGER_HANDLES_H_
#define STEPSCOPE_RUNTIME_EAGER_HANDLES_H_

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "runtime/core/cancellation.h"
#include "runtime/core/tensor.h"

namespace stepscope {

// An operation's id, and the number of its output.
using HandleId = std::pair<int64_t, int32_t>;

// Thread-safe. Whoever needs an operation that is running waits for it, and
// gets its error if it fails.
class Handles {
 public:
  // Of failures, and of handles that were released before they were made.
  static constexpr size_t kRemembered = 10'000;

  // The parts of a function share one id, so several may begin under it.
  void Begin(int64_t operation);
  // `numbers` are those of the outputs, or empty if they count from 0.
  void End(int64_t operation,
           const absl::StatusOr<std::vector<Tensor>>& outputs,
           absl::Span<const int32_t> numbers = {});

  // Nothing if there is no such handle.
  absl::StatusOr<std::optional<Tensor>> Get(HandleId id,
                                            const Cancellation& cancellation);
  // An operation that is not known counts as done.
  absl::Status WaitFor(int64_t operation, const Cancellation& cancellation);
  // For those that are running now.
  absl::Status WaitForAll(const Cancellation& cancellation);

  // The client counts references, and says when the last is gone.
  void Release(HandleId id);

 private:
  absl::Status Wait(std::unique_lock<std::mutex>& lock, int64_t operation,
                    std::optional<HandleId> or_for,
                    const Cancellation& cancellation);

  std::mutex mutex_;
  std::condition_variable ended_;
  absl::flat_hash_map<HandleId, Tensor> tensors_;
  absl::flat_hash_map<int64_t, int> running_;
  // Each with the order of its keys, to forget the oldest.
  absl::flat_hash_map<int64_t, absl::Status> failures_;
  std::deque<int64_t> failure_order_;
  absl::flat_hash_set<HandleId> released_early_;
  std::deque<HandleId> release_order_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EAGER_HANDLES_H_
