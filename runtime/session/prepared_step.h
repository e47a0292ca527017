// The plan for one StepSignature, and what a session keeps track of beside it.

#ifndef STEPSCOPE_RUNTIME_SESSION_PREPARED_STEP_H_
#define STEPSCOPE_RUNTIME_SESSION_PREPARED_STEP_H_

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/functional/function_ref.h"
#include "runtime/executor/executor.h"
#include "runtime/executor/replay.h"
#include "runtime/graph/step_signature.h"
#include "runtime/ops/variable.h"

namespace stepscope {

// Thread-safe.
class PreparedStep {
 public:
  struct Planned {
    std::shared_ptr<const Executor> executor;
    // What that was partitioned from, if its nodes may be placed again.
    std::shared_ptr<const StepGraph> whole;
    std::vector<std::shared_ptr<Gpu>> gpus;
    // Null without a GPU, or if it is switched off.
    std::shared_ptr<Replay> replay;
  };

  PreparedStep(StepSignature signature, Planned planned)
      : signature_(std::move(signature)), planned_(std::move(planned)) {}

  const StepSignature& signature() const { return signature_; }

  // Plans anew if a variable that the plan folded has been written since.
  absl::StatusOr<Planned> Current(
      absl::FunctionRef<absl::StatusOr<Planned>()> replan) const {
    const std::lock_guard lock(mutex_);
    if (std::ranges::any_of(planned_.executor->plan().graph().folded_variables,
                            IsStale)) {
      ASSIGN_OR_RETURN(planned_, replan());
    }
    return planned_;
  }

  void Replace(Planned planned) const {
    const std::lock_guard lock(mutex_);
    planned_ = std::move(planned);
  }

  DType FeedType(int index) const {
    const std::lock_guard lock(mutex_);
    const StepGraph& graph = planned_.executor->plan().graph();
    return graph.TypeOf({graph.feeds[index], 0}).dtype;
  }

  // Returns the number of the step that is starting, from 1.
  int64_t CountStep() const {
    return steps_.fetch_add(1, std::memory_order_relaxed) + 1;
  }

 private:
  static bool IsStale(const FoldedVariable& folded) {
    return static_cast<const Variable*>(folded.handle.object())->version() !=
           folded.version;
  }

  const StepSignature signature_;
  mutable std::mutex mutex_;
  mutable Planned planned_;
  mutable std::atomic<int64_t> steps_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_PREPARED_STEP_H_
