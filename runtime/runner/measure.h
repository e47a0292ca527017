// The steps of a run that follow the first: warm-up, timed and traced.

#ifndef STEPSCOPE_RUNTIME_RUNNER_MEASURE_H_
#define STEPSCOPE_RUNTIME_RUNNER_MEASURE_H_

#include "absl/status/status.h"
#include "runtime/runner/progress.h"
#include "runtime/runner/started_run.h"

namespace stepscope {

// The most steps of each kind that one run may ask for. The limits exist
// because every step's time and every trace is kept, and sent in one message.
inline constexpr int kMaxWarmupSteps = 1'000'000;
inline constexpr int kMaxTimedSteps = 1'000'000;
inline constexpr int kMaxTracedSteps = 1'000;

// The steps run in this order.
struct StepCounts {
  // Fails if a count is negative or above its limit.
  absl::Status Check() const;

  int warmup = 0;
  int timed = 0;
  int traced = 0;
};

// Adds the step times, the traced steps and the plan report to `started.run`.
absl::Status MeasureSteps(const StepCounts& counts, StartedRun& started,
                          Progress& progress);

// Times one untraced step, and stores in the run what that step asked of its
// GPUs. MeasureSteps does so with its last timed step.
absl::StatusOr<double> CountGpuWork(StartedRun& started);

// Runs steps until the session has timed the placements between which it could
// not choose, so that all later steps run on the same devices. MeasureSteps
// does this before it warms up or times a run.
absl::Status ChooseDevices(StartedRun& started, Progress& progress);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_MEASURE_H_
