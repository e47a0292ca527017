#include "gui/models/timeline.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <queue>
#include <utility>

namespace stepscope::gui {

Lane::Lane(QString device, QString thread, std::vector<Span> spans)
    : device_(std::move(device)),
      thread_(std::move(thread)),
      spans_(std::move(spans)),
      longest_(2 * spans_.size()) {
  const int count = static_cast<int>(spans_.size());
  for (int i = 0; i < count; ++i) {
    longest_[count + i] = i;
    busy_ns_ += spans_[i].duration_ns();
  }
  for (int i = count - 1; i > 0; --i) {
    const int left = 2 * i;
    longest_[i] = Longer(longest_[left], longest_[left + 1]);
  }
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
        std::clamp(FirstBeginningFrom(column_end), first + 1, limit);
    const Span& longest = spans_[LongestIn(first, next)];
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
    if (first < limit) return &spans_[LongestIn(first, limit)];
  }
  return nullptr;
}

int Lane::FirstEndingAfter(double time_ns) const {
  const auto found = std::ranges::partition_point(spans_, [&](const Span& s) {
    return static_cast<double>(s.end_ns) < time_ns;
  });
  return static_cast<int>(found - spans_.begin());
}

int Lane::FirstBeginningFrom(double time_ns) const {
  const auto found = std::ranges::partition_point(spans_, [&](const Span& s) {
    return static_cast<double>(s.begin_ns) < time_ns;
  });
  return static_cast<int>(found - spans_.begin());
}

int Lane::Longer(int a, int b) const {
  return spans_[b].duration_ns() > spans_[a].duration_ns() ? b : a;
}

int Lane::LongestIn(int first, int limit) const {
  const int count = static_cast<int>(spans_.size());
  int best = first;
  for (first += count, limit += count; first < limit; first /= 2, limit /= 2) {
    if (first % 2 == 1) best = Longer(best, longest_[first++]);
    if (limit % 2 == 1) best = Longer(best, longest_[--limit]);
  }
  return best;
}

void Timeline::AddThread(const QString& device, const QString& thread,
                         std::vector<Span> spans) {
  std::ranges::sort(spans, [](const Span& a, const Span& b) {
    return std::pair(a.begin_ns, a.end_ns) < std::pair(b.begin_ns, b.end_ns);
  });
  std::vector<std::vector<Span>> rows;
  using RowEnd = std::pair<int64_t, size_t>;
  std::priority_queue<RowEnd, std::vector<RowEnd>, std::greater<>> ends;
  for (const Span& span : spans) {
    size_t row = rows.size();
    if (!ends.empty() && ends.top().first <= span.begin_ns) {
      row = ends.top().second;
      ends.pop();
    } else {
      rows.emplace_back();
    }
    rows[row].push_back(span);
    ends.emplace(span.end_ns, row);
    duration_ns = std::max(duration_ns, span.end_ns);
  }
  for (std::vector<Span>& row : rows) {
    lanes.emplace_back(device, thread, std::move(row));
  }
}

}  // namespace stepscope::gui
