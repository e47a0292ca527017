#include "gui/models/timeline.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace stepscope::gui {

Lane::Lane(QString device, QString thread, std::vector<Span> spans, int depth)
    : device_(std::move(device)),
      thread_(std::move(thread)),
      spans_(std::move(spans)),
      depth_(depth),
      longest_(static_cast<int>(spans_.size()),
               [this](int i) { return spans_[i].duration_ns(); }) {
  for (size_t i = 0; i < spans_.size(); ++i) {
    if (i % kSpansPerTotal == 0) totals_ns_.push_back(busy_ns_);
    busy_ns_ += spans_[i].duration_ns();
  }
}

double Lane::BusyUntil(double time_ns) const {
  const int last = FirstEndingAfter(time_ns);
  if (last == std::ssize(spans_)) return static_cast<double>(busy_ns_);
  int64_t before_ns = totals_ns_[last / kSpansPerTotal];
  for (int i = last - last % kSpansPerTotal; i < last; ++i)
    before_ns += spans_[i].duration_ns();
  return before_ns + std::max(time_ns - spans_[last].begin_ns, 0.0);
}

double Lane::BusyShare(double begin_ns, double end_ns) const {
  if (end_ns <= begin_ns) return 0;
  return std::clamp(
      (BusyUntil(end_ns) - BusyUntil(begin_ns)) / (end_ns - begin_ns), 0.0,
      1.0);
}

const Span& Lane::Longest(int first, int limit) const {
  return spans_[longest_.Find(
      first, limit, [this](int i) { return spans_[i].duration_ns(); })];
}

std::vector<const Span*> Lane::Visible(double begin_ns, double end_ns,
                                       int pixels) const {
  std::vector<const Span*> visible;
  if (pixels <= 0 || end_ns <= begin_ns) return visible;
  const double column_ns = (end_ns - begin_ns) / pixels;
  const int limit = FirstBeginningFrom(end_ns);
  for (int first = FirstEndingAfter(begin_ns); first < limit;) {
    const double column = std::floor(
        (static_cast<double>(spans_[first].begin_ns) - begin_ns) / column_ns);
    const double column_end = begin_ns + (column + 1) * column_ns;
    const int next =
        std::clamp(FirstBeginningFrom(column_end, first), first + 1, limit);
    const Span& longest = Longest(first, next);
    const Span& last = spans_[next - 1];
    visible.push_back(&longest);
    if (&last != &longest && static_cast<double>(last.end_ns) > column_end) {
      visible.push_back(&last);
    }
    first = next;
  }
  return visible;
}

const Span* Lane::At(double time_ns, double slack_ns) const {
  for (const double slack : {0.0, slack_ns}) {
    const int first = FirstEndingAfter(time_ns - slack);
    const int limit = FirstBeginningFrom(time_ns + slack);
    if (first < limit) return &Longest(first, limit);
  }
  return nullptr;
}

std::span<const Span> Lane::Between(double begin_ns, double end_ns) const {
  const int first = FirstEndingAfter(begin_ns);
  return std::span(spans_).subspan(first,
                                   FirstBeginningFrom(end_ns, first) - first);
}

TimeRange Lane::GapAt(double time_ns) const {
  const int next = FirstEndingAfter(time_ns);
  return {next > 0 ? spans_[next - 1].end_ns : 0,
          next < std::ssize(spans_) ? spans_[next].begin_ns : kLatestNanos};
}

int Lane::FirstEndingAfter(double time_ns) const {
  const auto found = std::ranges::partition_point(spans_, [&](const Span& s) {
    return static_cast<double>(s.end_ns) < time_ns;
  });
  return static_cast<int>(found - spans_.begin());
}

int Lane::FirstBeginningFrom(double time_ns, int first) const {
  const auto is_earlier = [&](const Span& span) {
    return static_cast<double>(span.begin_ns) < time_ns;
  };
  const int64_t count = std::ssize(spans_);
  int64_t reach = 1;
  while (first + reach < count && is_earlier(spans_[first + reach])) reach *= 2;
  return static_cast<int>(
      std::partition_point(spans_.begin() + first + reach / 2,
                           spans_.begin() + std::min(first + reach, count),
                           is_earlier) -
      spans_.begin());
}

const TimelineSummary& Timeline::summary() const {
  static const TimelineSummary kEmpty;
  const bool is_done = coming_summary.valid() &&
                       coming_summary.wait_for(std::chrono::seconds(0)) ==
                           std::future_status::ready;
  return is_done ? coming_summary.get() : kEmpty;
}

int Timeline::StepAt(double time_ns) const {
  const auto after = std::ranges::partition_point(steps, [&](TimeRange step) {
    return static_cast<double>(step.begin_ns) <= time_ns;
  });
  return std::max(static_cast<int>(after - steps.begin()) - 1, 0);
}

const Span* Timeline::LaunchOf(const Span& work) const {
  for (const SpanLink& link : std::ranges::equal_range(
           launches, work.begin_ns, {},
           [](const SpanLink& each) { return each.to->begin_ns; })) {
    if (link.to == &work) return link.from;
  }
  return nullptr;
}

std::vector<const Span*> Timeline::WorkOf(const Span& launch) const {
  std::vector<const Span*> work;
  for (const SpanLink& link : launches) {
    if (link.from == &launch) work.push_back(link.to);
  }
  return work;
}

const Span* Timeline::OriginalOf(const Span& span) const {
  if (span.lane != kCriticalLane && span.lane <= thread_count) return &span;
  const auto spans = SpansOf(span.node);
  const int64_t step_begin_ns = steps[StepAt(span.begin_ns)].begin_ns;
  for (auto each =
           std::ranges::upper_bound(spans, span.begin_ns, {}, &Span::begin_ns);
       each != spans.begin() && each[-1]->begin_ns >= step_begin_ns;) {
    --each;
    if (span.call < 0 || (*each)->call == span.call) return *each;
  }
  return nullptr;
}

const Span* Timeline::LastSpanBy(int node, int64_t time_ns) const {
  const auto spans = SpansOf(node);
  const auto after =
      std::ranges::upper_bound(spans, time_ns, {}, &Span::begin_ns);
  return after == spans.begin() ? nullptr : *(after - 1);
}

const Span* Timeline::FirstSpanFrom(int node, int64_t time_ns) const {
  const auto spans = SpansOf(node);
  const auto found =
      std::ranges::lower_bound(spans, time_ns, {}, &Span::begin_ns);
  return found == spans.end() ? nullptr : *found;
}

}  // namespace stepscope::gui
