#include "runtime/trace/import/absurd_times.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/str_cat.h"

namespace stepscope {

PlausibleTimes::PlausibleTimes(std::vector<int64_t> begins, int64_t reach_ns)
    : reach_ns_(reach_ns) {
  if (begins.empty()) return;
  const auto median = begins.begin() + (std::ssize(begins) - 1) / 2;
  std::ranges::nth_element(begins, median);
  median_ns_ = *median;
}

bool PlausibleTimes::Allow(int64_t begin_ns, int64_t duration_ns) const {
  return std::abs(begin_ns - median_ns_) <= reach_ns_ &&
         duration_ns < kLongestNanos;
}

std::string AbsurdTimesNote(int64_t count, std::string_view name) {
  return count == 1 ? absl::StrCat("An event of '", name,
                                   "' has an absurd time, and is set aside.")
                    : absl::StrCat(count, " events, such as one of '", name,
                                   "', have absurd times, and are set aside.");
}

std::string SetAsideAbsurdSpans(proto::Trace& trace) {
  int64_t count = 0;
  std::string_view name;
  for (proto::TraceStep& step : *trace.mutable_steps()) {
    if (step.has_end_ns()) continue;
    const PlausibleTimes plausible(
        {step.start_ns().begin(), step.start_ns().end()}, kLongestNanos);
    for (int row = 0; row < CountSpans(step); ++row) {
      const TraceSpan span = SpanAt(step, row);
      if (plausible.Allow(step.start_ns(row), span.duration_ns)) continue;
      if (step.kind_size() <= row) step.mutable_kind()->Resize(row + 1, 0);
      step.set_kind(row, proto::SPAN_SET_ASIDE);
      name = trace.names(trace.graphs(step.graph()).nodes(span.node).name());
      ++count;
    }
  }
  return count > 0 ? AbsurdTimesNote(count, name) : "";
}

}  // namespace stepscope
