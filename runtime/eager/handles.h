// The tensors that an eager client holds handles to, and the status of the
// operations that produce those tensors. A tensor may be on a GPU.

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

// Thread-safe. A call that needs the result of a running operation waits for
// the operation, and returns the operation's error if it fails.
class Handles {
 public:
  // How many failures are remembered, and how many handles that the client
  // released before their operation had ended.
  static constexpr size_t kRemembered = 10'000;

  // Marks an operation as running. The parts of a function share one id, so
  // this may be called several times with the same id.
  void Begin(int64_t operation);
  // Stores an operation's outputs, or its error. `numbers` has the number of
  // each output, or is empty if the outputs are numbered from 0.
  void End(int64_t operation,
           const absl::StatusOr<std::vector<Tensor>>& outputs,
           absl::Span<const int32_t> numbers = {});

  // Returns nothing if there is no such handle.
  absl::StatusOr<std::optional<Tensor>> Get(HandleId id,
                                            const Cancellation& cancellation);
  // An operation that is not known counts as done.
  absl::Status WaitFor(int64_t operation, const Cancellation& cancellation);
  // Waits for the operations that are running at the time of the call.
  absl::Status WaitForAll(const Cancellation& cancellation);

  // Drops a tensor. The client counts the references to a handle, and asks for
  // this when the last reference is gone.
  void Release(HandleId id);

 private:
  absl::Status Wait(std::unique_lock<std::mutex>& lock, int64_t operation,
                    std::optional<HandleId> or_for,
                    const Cancellation& cancellation);

  std::mutex mutex_;
  std::condition_variable ended_;
  absl::flat_hash_map<HandleId, Tensor> tensors_;
  absl::flat_hash_map<int64_t, int> running_;
  // Each of the two tables has a queue of its keys, so that the oldest entry
  // can be forgotten first.
  absl::flat_hash_map<int64_t, absl::Status> failures_;
  std::deque<int64_t> failure_order_;
  absl::flat_hash_set<HandleId> released_early_;
  std::deque<HandleId> release_order_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EAGER_HANDLES_H_
