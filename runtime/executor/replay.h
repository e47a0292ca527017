// Runs a plan's steps as one CUDA graph, once its feeds' shapes repeat.
//
// The step runs once more with its GPU work recorded instead of queued.
// Whatever the host computed meanwhile came from constants and shapes alone,
// since the feeds were on the device and could not be read. So it holds for
// every step of those shapes, loops' trip counts included.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REPLAY_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REPLAY_H_

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "runtime/executor/executor.h"

namespace stepscope {

// Thread-safe.
class Replay {
 public:
  // `caller_only` is a pool without threads.
  Replay(std::shared_ptr<const Executor> executor,
         absl::Span<const Device> devices, ThreadPool& caller_only);
  ~Replay();

  // Returns nothing if the step must run node by node. The caller has checked
  // the feeds against the plan.
  std::optional<absl::StatusOr<std::vector<Tensor>>> TryToRun(
      absl::Span<const Tensor> feeds, Cancellation* cancellation);

  // Tells the user whether steps replay, and why not if they do not.
  std::string Describe();

 private:
  struct Recorded;

  absl::Status Record(absl::Span<const Tensor> feeds,
                      Cancellation* cancellation);
  absl::StatusOr<std::vector<Tensor>> RunRecorded(
      absl::Span<const Tensor> feeds);

  const std::shared_ptr<const Executor> executor_;
  ThreadPool& caller_only_;
  // Null if no step of the plan can replay.
  std::shared_ptr<Gpu> gpu_;

  // Held for a whole replay, which has only one set of buffers.
  std::mutex mutex_;
  std::string why_not_;
  std::vector<TensorType> last_feeds_;
  int64_t repeats_ = 0;
  // This doubles with each recording, so that shapes which keep changing cause
  // few recordings.
  int64_t repeats_needed_ = 2;
  std::unique_ptr<Recorded> recorded_;
};

// The GPUs that any node of the plan, or of its bodies, is on.
std::vector<std::shared_ptr<Gpu>> GpusOf(const Executor& executor,
                                         absl::Span<const Device> devices);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REPLAY_H_
