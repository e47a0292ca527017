#include "runtime/runner/local_engine.h"

#include "absl/cleanup/cleanup.h"
#include "runtime/core/status_macros.h"
#include "runtime/ops/deadlock_detector.h"
#include "runtime/runner/restored_shapes.h"

namespace stepscope {

LocalEngine::LocalEngine(std::unique_ptr<Session> session,
                         std::shared_ptr<DeadlockDetector> deadlocks,
                         Cancellation& cancellation)
    : deadlocks_(std::move(deadlocks)),
      session_(std::move(session)),
      close_on_cancel_(cancellation,
                       [this](const absl::Status&) { session_->Close(); }) {}

absl::StatusOr<std::unique_ptr<LocalEngine>> LocalEngine::Create(
    Graph graph, const Settings& settings, SessionHost host,
    Cancellation& cancellation) {
  host.deadlocks = std::make_shared<DeadlockDetector>();
  ASSIGN_OR_RETURN(std::unique_ptr<Session> session,
                   Session::Create(std::move(graph), settings, host));
  return std::unique_ptr<LocalEngine>(
      new LocalEngine(std::move(session), host.deadlocks, cancellation));
}

absl::Status LocalEngine::Plan(const StepSignature& signature) {
  ASSIGN_OR_RETURN(plan_, session_->Prepare(signature));
  return absl::OkStatus();
}

absl::Status LocalEngine::RunOnce(const StepSignature& signature,
                                  absl::Span<const Tensor> feeds) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const StepPlan> plan,
                   session_->Prepare(signature));
  return RunStep(*plan, feeds, {}).status();
}

absl::Status LocalEngine::CheckRestoredShapes() {
  deadlocks_->BeginWork();
  const absl::Cleanup end_work = [this] { deadlocks_->EndWork(); };
  return CheckVariableShapes(*session_);
}

absl::StatusOr<std::vector<Tensor>> LocalEngine::RunStep(
    const StepPlan& plan, absl::Span<const Tensor> feeds,
    const StepOptions& options) {
  deadlocks_->BeginWork();
  const absl::Cleanup end_work = [this] { deadlocks_->EndWork(); };
  return plan.Run(feeds, options);
}

}  // namespace stepscope
