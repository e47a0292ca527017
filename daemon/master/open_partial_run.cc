#include "daemon/master/open_partial_run.h"

#include <utility>

#include "runtime/core/status_macros.h"

namespace stepscope {

absl::StatusOr<std::shared_ptr<OpenPartialRun>> OpenPartialRun::Start(
    StepSignature signature, std::shared_ptr<const ClusterPlan> plan,
    Session& session, Task& task) {
  auto open = std::make_shared<OpenPartialRun>();
  if (plan == nullptr) {
    ASSIGN_OR_RETURN(open->run_, session.StartPartialRun(std::move(signature)));
    return open;
  }
  open->fed_.resize(signature.feeds.size());
  open->fetched_.resize(signature.fetches.size());
  open->signature_ = std::move(signature);
  open->plan_ = std::move(plan);
  open->step_ = std::make_unique<ClusterStep>(*open->plan_, task,
                                              tensorflow::ExecutorOpts());
  ASSIGN_OR_RETURN(
      open->run_,
      session.StartPartialRun(*open->plan_->own, &open->step_->rendezvous()));
  return open;
}

absl::StatusOr<std::vector<Tensor>> OpenPartialRun::Continue(
    const StepSignature& part, absl::Span<const Tensor> feeds,
    Cancellation& cancellation) {
  if (plan_ == nullptr) return run_->Continue(part, feeds, cancellation);
  const Cancellation::Subscription on_cancel(
      cancellation, std::bind_front(&ClusterStep::Abort, step_.get()));
  const std::lock_guard lock(mutex_);
  StepSignature own;
  std::vector<bool> fed = fed_;
  std::vector<bool> fetched = fetched_;
  ASSIGN_OR_RETURN(const std::vector<int> inputs,
                   UseDeclared("feed", part.feeds, signature_.feeds, fed));
  ASSIGN_OR_RETURN(
      const std::vector<int> outputs,
      UseDeclared("fetch", part.fetches, signature_.fetches, fetched));
  for (const int feed : inputs)
    own.feeds.push_back(plan_->own_signature.feeds[feed]);
  for (const int fetch : outputs) {
    own.fetches.push_back(plan_->own_signature.fetches[fetch]);
    for (const int feed : plan_->needed_feeds[fetch]) {
      if (!fed[feed])
        return InvalidArgument("'", signature_.fetches[fetch],
                               "' cannot be fetched before '",
                               signature_.feeds[feed], "' is fed");
    }
  }
  absl::StatusOr<std::vector<Tensor>> results =
      run_->Continue(own, feeds, step_->aborted());
  if (results.ok()) {
    fed_ = std::move(fed);
    fetched_ = std::move(fetched);
  }
  if (run_->is_over()) RETURN_IF_ERROR(step_->Finish(results.status()));
  return results;
}

}  // namespace stepscope
