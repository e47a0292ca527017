// The spans of one traced step, indexed so that asking what to draw costs
// O(pixels * log(spans)) at any zoom.

#ifndef STEPSCOPE_GUI_MODELS_TIMELINE_H_
#define STEPSCOPE_GUI_MODELS_TIMELINE_H_

#include <QtCore/QString>
#include <cstdint>
#include <span>
#include <vector>

#include "gui/models/range_max.h"

namespace stepscope::gui {

struct Span {
  int64_t duration_ns() const { return end_ns - begin_ns; }

  // Both are measured from the start of the step.
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  // An index into RunAnalysis::nodes.
  int node = 0;
  // An index into Timeline::lanes.
  int lane = 0;
  // Whether the span only launches or waits for work on a GPU stream or in
  // another task. No total counts such a span.
  bool is_uncounted = false;
};

// A row of spans that do not overlap.
class Lane {
 public:
  // `spans` are in order of time.
  Lane(QString device, QString thread, std::vector<Span> spans);

  const QString& device() const { return device_; }
  const QString& thread() const { return thread_; }
  const std::vector<Span>& spans() const { return spans_; }
  int64_t busy_ns() const { return busy_ns_; }

  // Returns the spans to draw for [begin_ns, end_ns) on `pixels` columns, in
  // order of time. Of the spans that begin in one column, it keeps the longest,
  // and also the last span if that reaches into the next column.
  std::vector<const Span*> Visible(double begin_ns, double end_ns,
                                   int pixels) const;

  // The span at that time, or else the longest within `slack_ns`, or null.
  const Span* At(double time_ns, double slack_ns) const;

  // Returns all the spans that touch the range.
  std::span<const Span> Between(double begin_ns, double end_ns) const;

 private:
  int FirstEndingAfter(double time_ns) const;
  // Looks from `first` on, and is quick if the answer is near.
  int FirstBeginningFrom(double time_ns, int first = 0) const;

  QString device_;
  QString thread_;
  std::vector<Span> spans_;
  int64_t busy_ns_ = 0;
  RangeMax longest_;
};

// A tensor, or a signal, that went from one device to another.
struct Transfer {
  const Span* from = nullptr;
  const Span* to = nullptr;
};

// A Timeline holds pointers to its own spans, so it can be moved but not
// copied.
struct Timeline {
  // The first lane repeats the spans of the critical path.
  static constexpr int kCriticalLane = 0;

  Timeline() = default;
  Timeline(Timeline&&) = default;
  Timeline& operator=(Timeline&&) = default;

  // The lanes of threads and streams.
  std::span<const Lane> threads() const {
    return std::span(lanes).subspan(lanes.empty() ? 0 : 1);
  }

  // Returns a node's spans, sorted by their start.
  std::span<const Span* const> SpansOf(int node) const {
    if (node < 0 || node + 1 >= node_offsets.size()) return {};
    return {by_node.data() + node_offsets[node],
            by_node.data() + node_offsets[node + 1]};
  }
  // LastSpanBy returns the node's last span that begins at or before the time.
  // FirstSpanFrom returns its first span that begins at or after the time. Both
  // return null if there is no such span.
  const Span* LastSpanBy(int node, int64_t time_ns) const;
  const Span* FirstSpanFrom(int node, int64_t time_ns) const;

  // Empty if nothing ran. The lanes of one device are adjacent.
  std::vector<Lane> lanes;
  int64_t duration_ns = 0;
  // Sorted by the start of the receiving span.
  std::vector<Transfer> transfers;

  std::vector<const Span*> by_node;
  std::vector<int> node_offsets;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_TIMELINE_H_
