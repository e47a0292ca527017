#include "gui/models/idle_gap.h"

namespace stepscope::gui {
namespace {

const Span* NextCall(const Timeline& timeline, TimeRange range, int lane) {
  for (const Lane& each : timeline.threads()) {
    for (const Span& span : each.Between(range.end_ns, range.end_ns + 1)) {
      if (span.begin_ns == range.end_ns &&
          (lane < 0 ? !span.is_uncounted : span.lane == lane))
        return &span;
    }
  }
  return nullptr;
}

}  // namespace

IdleGap ExplainIdleGap(const RunAnalysis& run, TimeRange range, int lane) {
  const Timeline& timeline = run.timeline;
  const int index = timeline.StepAt(range.begin_ns);
  const TimeRange step = timeline.steps[index];
  IdleGap gap = {.host = ExplainGaps(run.activity.steps[index],
                                     {{range.begin_ns - step.begin_ns,
                                       range.end_ns - step.begin_ns}})};
  if (range.end_ns < step.end_ns) gap.next = NextCall(timeline, range, lane);
  if (gap.next == nullptr) return gap;
  const auto consider = [&](const Span* span) {
    if (span != nullptr && span->end_ns > range.begin_ns &&
        (gap.awaited == nullptr || span->end_ns > gap.awaited->end_ns))
      gap.awaited = span;
  };
  consider(timeline.LaunchOf(*gap.next));
  for (const int input : run.nodes[gap.next->node].inputs)
    consider(timeline.LastSpanBy(input, range.end_ns));
  return gap;
}

}  // namespace stepscope::gui
