// A run that has had its first step, and whose step can now be repeated.

#ifndef STEPSCOPE_RUNTIME_RUNNER_STARTED_RUN_H_
#define STEPSCOPE_RUNTIME_RUNNER_STARTED_RUN_H_

#include <memory>
#include <vector>

#include "proto/stepscope/run.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/runner/engine.h"
#include "runtime/runner/stopwatch.h"

namespace stepscope {

// Workload::Start makes it, and it must not outlive that workload.
struct StartedRun {
  // Runs the step once more, and returns the milliseconds that it took. Several
  // threads may call this at once.
  absl::StatusOr<double> TimeStep(const StepOptions& options) const {
    const Stopwatch stopwatch;
    RETURN_IF_ERROR(engine->Run(feeds, options).status());
    return stopwatch.milliseconds();
  }
  absl::StatusOr<double> TimeUntracedStep() const {
    return TimeStep({.run_options = &untraced});
  }

  Settings settings;
  // The user's RunOptions, without the fields that ask for RunMetadata.
  tensorflow::RunOptions untraced;
  std::unique_ptr<Engine> engine;
  std::vector<Tensor> feeds;
  // What the first step fetched.
  std::vector<Tensor> outputs;
  // The first dimension of the inputs that leave it open; 1 if none does.
  int64_t batch_size = 1;
  // The record so far, in the form that the history stores.
  proto::Run run;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_STARTED_RUN_H_
