#include "daemon/runner/planned_session.h"

#include "runtime/core/status_macros.h"

namespace stepscope {

PlannedSession::PlannedSession(std::unique_ptr<Session> session,
                               Cancellation& cancellation)
    : session_(std::move(session)),
      close_on_cancel_(cancellation,
                       [this](const absl::Status&) { session_->Close(); }) {}

absl::StatusOr<std::unique_ptr<PlannedSession>> PlannedSession::Create(
    Graph graph, const StepSignature& signature, const proto::Options& options,
    SessionHost host, Cancellation& cancellation) {
  // A model file's device requests are those of its author's machine.
  host.place_anywhere_by_default = true;
  ASSIGN_OR_RETURN(std::unique_ptr<Session> session,
                   Session::Create(std::move(graph), options, host));
  std::unique_ptr<PlannedSession> planned(
      new PlannedSession(std::move(session), cancellation));
  ASSIGN_OR_RETURN(planned->step_, planned->session_->Prepare(signature));
  return planned;
}

}  // namespace stepscope
