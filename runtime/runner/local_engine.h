// Our runtime as an engine: a session with the plan for one step. Cancellation
// ends its planning as well as its steps. Nobody else runs steps in the
// session, so a step that would wait for ever fails instead.

#ifndef STEPSCOPE_RUNTIME_RUNNER_LOCAL_ENGINE_H_
#define STEPSCOPE_RUNTIME_RUNNER_LOCAL_ENGINE_H_

#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/runner/engine.h"

namespace stepscope {

class LocalEngine final : public Engine {
 public:
  // `cancellation` must outlive the result.
  static absl::StatusOr<std::unique_ptr<LocalEngine>> Create(
      Graph graph, const Settings& settings, SessionHost host,
      Cancellation& cancellation);

  ~LocalEngine() override;

  absl::Status Plan(const StepSignature& signature) override;
  absl::Span<const Device> devices() const override {
    return session_->devices();
  }
  absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const Tensor> feeds,
                                          const StepOptions& options) override {
    return RunStep(*plan_, feeds, options);
  }
  bool HastenChoice() const override { return plan_->HastenChoice(); }
  absl::Status RunOnce(const StepSignature& signature,
                       absl::Span<const Tensor> feeds) override;
  absl::Status CheckRestoredShapes() override;
  absl::Status StartQueueRunner(const QueueRunner& runner) override;

 private:
  LocalEngine(std::unique_ptr<Session> session,
              std::shared_ptr<DeadlockDetector> deadlocks,
              Cancellation& cancellation);

  absl::StatusOr<std::vector<Tensor>> RunStep(const StepPlan& plan,
                                              absl::Span<const Tensor> feeds,
                                              const StepOptions& options);

  std::shared_ptr<DeadlockDetector> deadlocks_;
  std::unique_ptr<Session> session_;
  Cancellation::Subscription close_on_cancel_;
  std::shared_ptr<const StepPlan> plan_;

  std::vector<std::thread> runner_threads_;
  std::mutex runner_mutex_;
  absl::Status runner_error_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_LOCAL_ENGINE_H_
