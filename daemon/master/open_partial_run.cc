#include "daemon/master/open_partial_run.h"

#include <algorithm>
#include <utility>

#include "absl/strings/strip.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

absl::StatusOr<size_t> PositionOf(std::string_view name, std::string_view kind,
                                  const std::vector<std::string>& declared) {
  const auto found = std::ranges::find(
      declared, absl::StripSuffix(name, ":0"),
      [](const std::string& each) { return absl::StripSuffix(each, ":0"); });
  if (found != declared.end()) return found - declared.begin();
  return InvalidArgument("'", name, "' was not declared as a ", kind,
                         " of the partial run");
}

}  // namespace

absl::StatusOr<std::shared_ptr<OpenPartialRun>> OpenPartialRun::Start(
    StepSignature signature, std::shared_ptr<const ClusterPlan> plan,
    Session& session, Task& task) {
  auto open = std::make_shared<OpenPartialRun>();
  if (plan == nullptr) {
    ASSIGN_OR_RETURN(open->run_, session.StartPartialRun(std::move(signature)));
    return open;
  }
  open->fed_.resize(signature.feeds.size());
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
  for (const std::string& name : part.feeds) {
    ASSIGN_OR_RETURN(const size_t feed,
                     PositionOf(name, "feed", signature_.feeds));
    own.feeds.push_back(plan_->own_signature.feeds[feed]);
    fed[feed] = true;
  }
  for (const std::string& name : part.fetches) {
    ASSIGN_OR_RETURN(const size_t fetch,
                     PositionOf(name, "fetch", signature_.fetches));
    own.fetches.push_back(plan_->own_signature.fetches[fetch]);
    for (const int feed : plan_->needed_feeds[fetch]) {
      if (!fed[feed])
        return InvalidArgument("'", name, "' cannot be fetched before '",
                               signature_.feeds[feed], "' is fed");
    }
  }
  absl::StatusOr<std::vector<Tensor>> fetched =
      run_->Continue(own, feeds, step_->aborted());
  if (fetched.ok()) fed_ = std::move(fed);
  if (run_->is_over()) RETURN_IF_ERROR(step_->Finish(fetched.status()));
  return fetched;
}

}  // namespace stepscope
