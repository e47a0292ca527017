#include "gui/models/timeline.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace stepscope::gui {

Lane::Lane(QString device, QString thread, std::vector<Span> spans)
    : device_(std::move(device)),
      thread_(std::move(thread)),
      spans_(std::move(spans)) {
  std::vector<int64_t> durations;
  durations.reserve(spans_.size());
  for (const Span& span : spans_) {
    durations.push_back(span.duration_ns());
    busy_ns_ += span.duration_ns();
  }
  longest_ = RangeMax(std::move(durations));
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
    const Span& longest = spans_[longest_.Find(first, next)];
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
    if (first < limit) return &spans_[longest_.Find(first, limit)];
  }
  return nullptr;
}

std::span<const Span> Lane::Between(double begin_ns, double end_ns) const {
  const int first = FirstEndingAfter(begin_ns);
  return std::span(spans_).subspan(first,
                                   FirstBeginningFrom(end_ns, first) - first);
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
