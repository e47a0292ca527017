// Tells a client how far a run has got, seldom enough not to disturb it.

#ifndef STEPSCOPE_DAEMON_RUNNER_PROGRESS_H_
#define STEPSCOPE_DAEMON_RUNNER_PROGRESS_H_

#include <chrono>
#include <string_view>

#include "daemon/runner/runner.h"

namespace stepscope {

class Progress {
 public:
  // Tells nobody.
  Progress() = default;
  Progress(RunProgressCallback callback, int steps_total)
      : callback_(std::move(callback)) {
    progress_.set_steps_total(steps_total);
  }

  void BeginPhase(std::string_view phase) {
    progress_.set_phase(phase);
    Report();
  }

  void CountStep() {
    progress_.set_steps_done(progress_.steps_done() + 1);
    if (progress_.steps_done() == progress_.steps_total() ||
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
  proto::RunProgress progress_;
  std::chrono::steady_clock::time_point last_report_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_RUNNER_PROGRESS_H_
