#include "runtime/profile/analysis/gaps.h"

#include <algorithm>
#include <map>
#include <utility>

namespace stepscope {

std::vector<TimeRange> FindGaps(const StepActivity& step,
                                const CallParts& parts) {
  std::vector<TimeRange> gaps;
  int64_t until_ns = step.range.begin_ns;
  const auto add_until = [&](int64_t end_ns) {
    end_ns = std::min(end_ns, step.range.end_ns);
    if (end_ns > until_ns) gaps.push_back({until_ns, end_ns});
  };
  for (size_t i = 0; i < step.calls.size(); ++i) {
    const Call& call = step.calls[i];
    if ((parts[i] == StepPart::kIdle || parts[i] == StepPart::kLaunch) &&
        call.kind != proto::SPAN_TRACING)
      continue;
    add_until(call.begin_ns);
    until_ns = std::max(until_ns, call.end_ns);
  }
  add_until(step.range.end_ns);
  return gaps;
}

std::vector<GapCause> ExplainGaps(const StepActivity& step,
                                  absl::Span<const TimeRange> gaps) {
  // An input pipeline works in the background, whatever the step waits for.
  std::vector<bool> is_background;
  is_background.reserve(step.lanes.size());
  for (const CallLane& lane : step.lanes)
    is_background.push_back(lane.is_stream || lane.name.starts_with("tf_data"));
  std::map<std::pair<int, bool>, int64_t> nanos;
  std::vector<const Call*> begun;
  auto next = step.calls.begin();
  for (const TimeRange gap : gaps) {
    for (int64_t now = gap.begin_ns; now < gap.end_ns;) {
      for (; next != step.calls.end() && next->begin_ns <= now; ++next) {
        if (!is_background[next->lane]) begun.push_back(&*next);
      }
      while (!begun.empty() && begun.back()->end_ns <= now) begun.pop_back();
      int64_t until = gap.end_ns;
      if (next != step.calls.end()) until = std::min(until, next->begin_ns);
      std::pair cause(kNoRow, false);
      if (!begun.empty()) {
        until = std::min(until, begun.back()->end_ns);
        cause = {begun.back()->node, begun.back()->kind == proto::SPAN_LAUNCH};
      }
      nanos[cause] += until - std::exchange(now, until);
    }
  }
  std::vector<GapCause> causes;
  causes.reserve(nanos.size());
  for (const auto& [cause, total] : nanos)
    causes.push_back({cause.first, cause.second, total});
  std::ranges::stable_sort(causes, std::greater(), &GapCause::nanos);
  return causes;
}

}  // namespace stepscope
