#include "runtime/profile/analysis/breakdown.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/profile/analysis/roofline.h"
#include "runtime/profile/analysis/step_times.h"
#include "runtime/profile/report/units.h"
#include "runtime/trace/device_label.h"
#include "runtime/trace/waiting_ops.h"

namespace stepscope {
namespace {

using enum StepPart;

// Tracing that changes a step by less than this is lost in the noise.
constexpr double kNoticeableChange = 0.05;

// Returns "" for a device of the local task, or of an unknown one.
std::string TaskOf(std::string_view device) {
  const std::string label = DeviceLabel(device);
  return label.starts_with('/') ? label.substr(0, label.rfind('/')) : "";
}

// `queues_work` says whether the call's thread belongs to a GPU whose kernels
// are in the trace.
StepPart PartOf(const Call& call, StepPart of_op, bool queues_work) {
  switch (call.kind) {
    case proto::SPAN_OP:
      return of_op == kCompute && queues_work ? kLaunch : of_op;
    case proto::SPAN_GPU_KERNEL:
      return of_op == kWait || IsCollective(call.detail->kernel()) ? kWait
                                                                   : kCompute;
    case proto::SPAN_LAUNCH:
      return of_op == kInput ? kInput : kLaunch;
    case proto::SPAN_INPUT_WAIT:
      return kInput;
    case proto::SPAN_TASK_WAIT:
      return kWait;
    default:
      return IsCopy(call.kind) ? kCopy : kIdle;
  }
}

constexpr auto kBusyParts = static_cast<size_t>(kIdle);

// Covers `range` with calls of `visit(stretch, part)`, in order.
template <typename Visit>
void VisitParts(const StepActivity& step, const CallParts& parts,
                TimeRange range, const Visit& visit) {
  // For each part, when the last of its calls so far ends.
  std::array<int64_t, kStepParts.size()> until_ns = {};
  until_ns[kBusyParts] = range.end_ns;
  int64_t now_ns = range.begin_ns;
  const auto advance = [&](int64_t to_ns) {
    for (size_t part = 0; now_ns < to_ns; ++part) {
      const int64_t end_ns = std::min(until_ns[part], to_ns);
      if (end_ns > now_ns)
        visit({std::exchange(now_ns, end_ns), end_ns},
              static_cast<StepPart>(part));
    }
  };
  for (size_t i = 0; i < step.calls.size(); ++i) {
    if (parts[i] == kIdle) continue;
    const Call& call = step.calls[i];
    advance(std::min(call.begin_ns, range.end_ns));
    int64_t& until = until_ns[static_cast<size_t>(parts[i])];
    until = std::max(until, call.end_ns);
  }
  advance(range.end_ns);
}

// The step's range may have to be longer or shorter than its calls say, since
// the clock that timed the step is not that of the trace.
std::array<double, kStepParts.size()> PartsOf(const StepActivity& step,
                                              const CallParts& parts,
                                              double step_ms) {
  const int64_t begin_ns = step.range.begin_ns;
  const double length_ns = std::max(step_ms * 1e6, 0.0);
  const int64_t end_ns =
      length_ns < static_cast<double>(step.range.duration_ns())
          ? begin_ns + static_cast<int64_t>(length_ns)
          : step.range.end_ns;
  std::array<int64_t, kStepParts.size()> part_ns = {};
  VisitParts(step, parts, {begin_ns, end_ns},
             [&](TimeRange range, StepPart part) {
               part_ns[static_cast<size_t>(part)] += range.duration_ns();
             });
  std::array<double, kStepParts.size()> part_ms = {};
  double busy_ms = 0;
  for (size_t part = 0; part < kBusyParts; ++part)
    busy_ms += part_ms[part] = static_cast<double>(part_ns[part]) / 1e6;
  part_ms[kBusyParts] = std::max(step_ms - busy_ms, 0.0);
  return part_ms;
}

}  // namespace

CallParts::CallParts(const Activity& activity, const StepActivity& step) {
  std::vector<StepPart> of_op;
  of_op.reserve(activity.nodes.size());
  for (const ActiveNode& node : activity.nodes)
    of_op.push_back(IsInputOp(node.op)      ? kInput
                    : IsCollective(node.op) ? kWait
                                            : kCompute);
  const bool has_streams =
      std::ranges::any_of(step.lanes, &CallLane::is_stream);
  std::vector<bool> queues_work;
  std::vector<std::string> tasks;
  for (const CallLane& lane : step.lanes) {
    queues_work.push_back(has_streams && IsGpu(lane.device));
    tasks.push_back(TaskOf(lane.device));
  }
  std::vector<double> busy_ns(step.lanes.size());
  parts_.reserve(step.calls.size());
  for (const Call& call : step.calls) {
    parts_.push_back(PartOf(call, of_op[call.node], queues_work[call.lane]));
    if (parts_.back() <= kInput)
      busy_ns[call.lane] += static_cast<double>(call.duration_ns());
  }

  std::map<std::string_view, double> of_task;
  for (size_t lane = 0; lane < tasks.size(); ++lane) {
    if (!tasks[lane].empty()) of_task[tasks[lane]] += busy_ns[lane];
  }
  if (of_task.size() < 2) return;
  task_ = std::ranges::max_element(of_task, {}, [](const auto& each) {
            return each.second;
          })->first;
  for (size_t i = 0; i < parts_.size(); ++i) {
    const std::string& own = tasks[step.calls[i].lane];
    if (!own.empty() && own != task_)
      parts_[i] = parts_[i] < kWait ? kWait : kIdle;
  }
}

void DivideStep(const StepActivity& step, const CallParts& parts,
                absl::FunctionRef<void(TimeRange, StepPart)> visit) {
  VisitParts(step, parts, step.range, visit);
}

std::string Breakdown::Basis() const {
  return absl::StrCat(
      traced_steps == 1
          ? "the one traced step"
          : absl::StrCat("the median of ", traced_steps, " traced steps"),
      task.empty() ? "" : ", as its busiest task sees it: ", task);
}

std::string Breakdown::TracingText() const {
  if (!untraced_ms || !(*untraced_ms > 0)) return "";
  const double ratio = step_ms / *untraced_ms;
  const std::string untraced = FormatMillis(*untraced_ms);
  if (ratio <= 1 + kNoticeableChange)
    return absl::StrCat("Tracing cost little: the untraced median is ",
                        untraced, ".");
  return absl::StrFormat(
      "Tracing made the step %.2f times as long as the untraced median of %s. "
      "The parts include those %s.",
      ratio, untraced, FormatMillis(step_ms - *untraced_ms));
}

std::optional<Breakdown> BreakDown(const proto::Run& run,
                                   const Activity& activity) {
  const int count = run.traced_steps_size();
  if (count == 0) return std::nullopt;
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](int step) { return run.traced_steps(step).step_ms(); });
  Breakdown breakdown{.traced_steps = count};
  if (!run.step_ms().empty()) breakdown.untraced_ms = Median(run.step_ms());
  const auto middle =
      absl::MakeConstSpan(order).subspan((count - 1) / 2, 2 - count % 2);
  const double weight = 1.0 / static_cast<double>(middle.size());
  for (const int index : middle) {
    const CallParts parts(activity, activity.steps[index]);
    const double step_ms = run.traced_steps(index).step_ms();
    const auto part_ms = PartsOf(activity.steps[index], parts, step_ms);
    for (size_t part = 0; part < part_ms.size(); ++part)
      breakdown.part_ms[part] += weight * part_ms[part];
    breakdown.step_ms += weight * step_ms;
    breakdown.task = parts.task();
  }
  return breakdown;
}

}  // namespace stepscope
