// Where a whole step's time goes. Each moment of the step counts once, for the
// first of these that is going on: compute, a copy, a wait for input, a launch,
// and a wait for another task. The rest is idle. So a copy that runs beside a
// kernel costs nothing, and the parts add up to the step.

#ifndef STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_BREAKDOWN_H_
#define STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_BREAKDOWN_H_

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "runtime/profile/analysis/activity.h"

namespace stepscope {

enum class StepPart : uint8_t {
  kCompute,
  kCopy,
  kInput,
  kLaunch,
  kWait,
  kIdle
};

struct StepPartName {
  StepPart part;
  // Such as "compute_ms".
  std::string_view key;
  std::string_view title;
  std::string_view meaning;
};

inline constexpr std::array<StepPartName, 6> kStepParts = {{
    {StepPart::kCompute, "compute_ms", "Compute", "ops and GPU kernels"},
    {StepPart::kCopy, "copy_ms", "Copies", "to, from and within a GPU"},
    {StepPart::kInput, "input_ms", "Input", "waiting for the next batch"},
    {StepPart::kLaunch, "launch_ms", "Launches", "the host queues GPU work"},
    {StepPart::kWait, "wait_ms", "Other tasks", "waiting for them"},
    {StepPart::kIdle, "idle_ms", "Idle", "no op runs"},
}};

// The part that each call of one step belongs to. A step of several tasks is
// seen from its busiest task, to which the others' work is a wait.
class CallParts {
 public:
  CallParts(const Activity& activity, const StepActivity& step);

  // `call` is a position in the step's calls.
  StepPart operator[](size_t call) const { return parts_[call]; }
  // Empty if the step has only one task.
  const std::string& task() const { return task_; }

 private:
  std::vector<StepPart> parts_;
  std::string task_;
};

// Covers the step's range with calls of `visit`, in order. Each call gives a
// stretch, and the part that it counts for.
void DivideStep(const StepActivity& step, const CallParts& parts,
                absl::FunctionRef<void(TimeRange, StepPart)> visit);

struct Breakdown {
  double ms(StepPart part) const { return part_ms[static_cast<size_t>(part)]; }
  double share(StepPart part) const {
    return step_ms > 0 ? ms(part) / step_ms : 0;
  }
  // Such as "the median of 20 traced steps".
  std::string Basis() const;
  // A sentence on how much tracing slowed the step. Empty if that is unknown.
  std::string TracingText() const;

  std::array<double, kStepParts.size()> part_ms = {};
  // The median time of the traced steps, which is the sum of the parts.
  double step_ms = 0;
  int traced_steps = 0;
  // The median time of the untraced steps, if there were any.
  std::optional<double> untraced_ms;
  // See CallParts::task.
  std::string task;
};

// Breaks down the traced step with the median time, or the mean of the two
// middle ones. Returns nothing if no step was traced.
std::optional<Breakdown> BreakDown(const proto::Run& run,
                                   const Activity& activity);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_BREAKDOWN_H_
