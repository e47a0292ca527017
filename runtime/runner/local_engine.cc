#include "runtime/runner/local_engine.h"

#include <atomic>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/model.h"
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
  host.restarts_iterators = true;
  ASSIGN_OR_RETURN(std::unique_ptr<Session> session,
                   Session::Create(std::move(graph), settings, host));
  return std::unique_ptr<LocalEngine>(
      new LocalEngine(std::move(session), host.deadlocks, cancellation));
}

LocalEngine::~LocalEngine() {
  if (runner_threads_.empty()) return;
  session_->Close();
  for (std::thread& thread : runner_threads_) thread.join();
}

absl::Status LocalEngine::StartQueueRunner(const QueueRunner& runner) {
  constexpr size_t kMaxThreads = 256;
  if (runner_threads_.size() + runner.enqueues.size() > kMaxThreads)
    return InvalidArgument("the queue runners have more than ", kMaxThreads,
                           " threads");
  ASSIGN_OR_RETURN(const auto close,
                   session_->Prepare({.targets = {runner.close}}));
  // A runner that waits at a full queue between two steps is not stuck, so the
  // detector is switched off.
  deadlocks_->BeginWork();
  const auto running =
      std::make_shared<std::atomic<size_t>>(runner.enqueues.size());
  for (const std::string& node : runner.enqueues) {
    ASSIGN_OR_RETURN(const auto enqueue,
                     session_->Prepare({.targets = {node}}));
    const auto fill = [this, enqueue, close, running] {
      absl::Status status;
      while (status.ok()) status = RunStep(*enqueue, {}, {}).status();
      const bool is_end =
          absl::IsOutOfRange(status) || absl::IsCancelled(status);
      if (const std::lock_guard lock(runner_mutex_); !is_end)
        runner_error_.Update(status);
      if (--*running == 0 || !is_end) RunStep(*close, {}, {}).IgnoreError();
    };
    try {
      runner_threads_.emplace_back(fill);
    } catch (const std::system_error& error) {
      return absl::ResourceExhaustedError(
          absl::StrCat("cannot start a queue runner: ", error.what()));
    }
  }
  return absl::OkStatus();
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
  absl::StatusOr<std::vector<Tensor>> fetches = plan.Run(feeds, options);
  if (!absl::IsOutOfRange(fetches.status())) return fetches;
  const std::lock_guard lock(runner_mutex_);
  return runner_error_.ok() ? fetches.status() : runner_error_;
}

}  // namespace stepscope
