#include "daemon/runner/planned_session.h"

#include "runtime/core/status_macros.h"

namespace stepscope {

PlannedSession::PlannedSession(std::unique_ptr<Session> session,
                               Cancellation& cancellation)
    : session_(std::move(session)),
      close_on_cancel_(cancellation,
                       [this](const absl::Status&) { session_->Close(); }) {}

absl::StatusOr<std::unique_ptr<PlannedSession>> PlannedSession::Create(
    Graph graph, const proto::Options& options, SessionHost host,
    Cancellation& cancellation) {
  // A model file's device requests are those of its author's machine.
  host.place_anywhere_by_default = true;
  ASSIGN_OR_RETURN(std::unique_ptr<Session> session,
                   Session::Create(std::move(graph), options, host));
  return std::unique_ptr<PlannedSession>(
      new PlannedSession(std::move(session), cancellation));
}

absl::Status PlannedSession::Plan(const StepSignature& signature) {
  ASSIGN_OR_RETURN(step_, session_->Prepare(signature));
  return absl::OkStatus();
}

absl::Status PlannedSession::RunOnce(const StepSignature& signature,
                                     absl::Span<const Tensor> feeds) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const PreparedStep> step,
                   session_->Prepare(signature));
  return session_->Run(*step, feeds).status();
}

}  // namespace stepscope
