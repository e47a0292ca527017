// The steps of a run that follow the first: warm-up, timed and traced.

#ifndef STEPSCOPE_DAEMON_RUNNER_MEASURE_H_
#define STEPSCOPE_DAEMON_RUNNER_MEASURE_H_

#include <chrono>

#include "absl/status/status.h"
#include "daemon/runner/engine.h"
#include "daemon/runner/progress.h"

namespace stepscope {

class Stopwatch {
 public:
  double milliseconds() const {
    return std::chrono::duration<double, std::milli>(
               std::chrono::steady_clock::now() - start_)
        .count();
  }

 private:
  std::chrono::steady_clock::time_point start_ =
      std::chrono::steady_clock::now();
};

// The user's RunOptions without what asks for RunMetadata.
tensorflow::RunOptions UntracedOptions(const proto::Options& options);

// Adds the step times, the traced steps and the plan report to `run`.
absl::Status MeasureSteps(const proto::RunModelRequest& request,
                          Engine& session, absl::Span<const Tensor> feeds,
                          Progress& progress, proto::Run& run);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_RUNNER_MEASURE_H_
