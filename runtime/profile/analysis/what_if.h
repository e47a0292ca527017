// Predicts a step's time by replaying the measured calls through a model of the
// scheduler. docs/tuning.md gives the model and its error.

#ifndef STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_WHAT_IF_H_
#define STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_WHAT_IF_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/profile/analysis/activity.h"

namespace stepscope {

inline constexpr int kMaxPredictedThreads = 1024;

// The model assumes that a shorter call is not split among intra-op threads.
inline constexpr int64_t kLeastSharedCallNanos = 50'000;

struct SpeedUp {
  // A node (even if it was fused into another node), an op type or a name
  // scope.
  std::string name;
  // A factor of 2 halves the time of those nodes.
  double factor = 1;
};

struct Scenario {
  // 0 for as many as the run used.
  int inter_op_threads = 0;
  std::vector<SpeedUp> speed_ups;
};

struct Prediction {
  double change() const { return predicted_ms / measured_ms - 1; }

  Scenario scenario;
  // The time of the median untraced step or, if no step was timed, of the
  // median traced step.
  double measured_ms = 0;
  double predicted_ms = 0;
};

// Fails if no step was traced, or for a name that did not run.
absl::StatusOr<Prediction> Predict(const proto::Run& run,
                                   const Activity& activity,
                                   const Scenario& scenario);

// The threads that made calls in the step. Streams do not count.
int CountThreads(const StepActivity& step);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_WHAT_IF_H_
