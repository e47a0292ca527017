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
#include "runtime/graph/step_signature.h"
#include "runtime/ops/variable.h"

namespace stepscope {

// Thread-safe.
class PreparedStep {
 public:
  using Replan =
      absl::FunctionRef<absl::StatusOr<std::unique_ptr<const Executor>>(
          const StepSignature&)>;

  PreparedStep(StepSignature signature,
               std::unique_ptr<const Executor> executor)
      : signature_(std::move(signature)), executor_(std::move(executor)) {}

  // Plans anew if a variable that the plan folded has been written since.
  absl::StatusOr<std::shared_ptr<const Executor>> CurrentExecutor(
      Replan replan) const {
    const std::lock_guard lock(mutex_);
    if (std::ranges::any_of(executor_->plan().graph().folded_variables,
                            IsStale)) {
      ASSIGN_OR_RETURN(executor_, replan(signature_));
    }
    return executor_;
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
  mutable std::shared_ptr<const Executor> executor_;
  mutable std::atomic<int64_t> steps_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_PREPARED_STEP_H_
