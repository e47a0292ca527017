// A session with the plan for one step. Cancellation ends its planning as well
// as its steps.

#ifndef STEPSCOPE_DAEMON_RUNNER_PLANNED_SESSION_H_
#define STEPSCOPE_DAEMON_RUNNER_PLANNED_SESSION_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/session/session.h"

namespace stepscope {

class PlannedSession {
 public:
  // `cancellation` must outlive the result.
  static absl::StatusOr<std::unique_ptr<PlannedSession>> Create(
      Graph graph, const proto::Options& options, SessionHost host,
      Cancellation& cancellation);

  // Comes before Run. Variables that have their values by now can be folded.
  absl::Status Plan(const StepSignature& signature);

  absl::Span<const Device> devices() const { return session_->devices(); }

  absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const Tensor> feeds,
                                          const StepOptions& options) {
    return session_->Run(*step_, feeds, options);
  }

  // Plans and runs another step, which fetches nothing.
  absl::Status RunOnce(const StepSignature& signature,
                       absl::Span<const Tensor> feeds);

 private:
  PlannedSession(std::unique_ptr<Session> session, Cancellation& cancellation);

  std::unique_ptr<Session> session_;
  Cancellation::Subscription close_on_cancel_;
  std::shared_ptr<const PreparedStep> step_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_RUNNER_PLANNED_SESSION_H_
