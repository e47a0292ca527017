// Tells the caller how far a run has got, seldom enough not to disturb the run.

#ifndef STEPSCOPE_RUNTIME_RUNNER_PROGRESS_H_
#define STEPSCOPE_RUNTIME_RUNNER_PROGRESS_H_

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace stepscope {

struct RunProgress {
  // Such as "Loading the model" or "Timing".
  std::string phase;
  // Both counts are over all phases.
  int steps_done = 0;
  int steps_total = 0;
};

// It is called on the run's own thread and never during a step: when a phase
// begins, and about ten times a second within a phase. It may be empty.
using RunProgressCallback = std::function<void(const RunProgress&)>;

class Progress {
 public:
  // Reports to nobody.
  Progress() = default;
  Progress(RunProgressCallback callback, int steps_total)
      : callback_(std::move(callback)), progress_{.steps_total = steps_total} {}

  void BeginPhase(std::string_view phase) {
    progress_.phase = phase;
    Report();
  }

  void CountStep() {
    if (++progress_.steps_done == progress_.steps_total ||
        std::chrono::steady_clock::now() - last_report_ >= kInterval) {
      Report();
    }
  }

 private:
  static constexpr std::chrono::milliseconds kInterval{100};

  void Report() {
    if (callback_) callback_(progress_);
    last_report_ = std::chrono::steady_clock::now();
  }

  const RunProgressCallback callback_;
  RunProgress progress_;
  std::chrono::steady_clock::time_point last_report_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_PROGRESS_H_
