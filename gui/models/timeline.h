// The spans of all traced steps, with the steps laid end to end on one axis.
// They are indexed so that asking what to draw costs O(pixels * log(spans)) at
// any zoom.

#ifndef STEPSCOPE_GUI_MODELS_TIMELINE_H_
#define STEPSCOPE_GUI_MODELS_TIMELINE_H_

#include <QtCore/QString>
#include <cstdint>
#include <future>
#include <span>
#include <vector>

#include "gui/models/part_strip.h"
#include "gui/models/range_max.h"

namespace stepscope::gui {

struct Span {
  int64_t duration_ns() const { return end_ns - begin_ns; }

  // Both are measured from the start of the first step.
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  // An index into RunAnalysis::nodes.
  int node = 0;
  // An index into Timeline::lanes.
  int lane = 0;
  // Whether the span only launches or waits for work on a GPU stream or in
  // another task. No total counts such a span.
  bool is_uncounted = false;
  // An index into the calls of its step. It is -1 on an intra-op thread.
  int call = -1;
};

// A row of spans that do not overlap.
class Lane {
 public:
  // `spans` are in order of time. See CallLane for `depth`.
  Lane(QString device, QString thread, std::vector<Span> spans, int depth = 0);

  const QString& device() const { return device_; }
  const QString& thread() const { return thread_; }
  const std::vector<Span>& spans() const { return spans_; }
  int depth() const { return depth_; }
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

  // The share of the range in which a span runs, from 0 to 1.
  double BusyShare(double begin_ns, double end_ns) const;

  // Returns the stretch around the time in which no span runs. It reaches from
  // 0 before the first span, and to kLatestNanos after the last.
  TimeRange GapAt(double time_ns) const;

 private:
  static constexpr int kSpansPerTotal = 16;

  double BusyUntil(double time_ns) const;
  const Span& Longest(int first, int limit) const;
  int FirstEndingAfter(double time_ns) const;
  // Looks from `first` on, and is quick if the answer is near.
  int FirstBeginningFrom(double time_ns, int first = 0) const;

  QString device_;
  QString thread_;
  std::vector<Span> spans_;
  int depth_ = 0;
  int64_t busy_ns_ = 0;
  // The busy time before each kSpansPerTotal-th span.
  std::vector<int64_t> totals_ns_;
  RangeMax longest_;
};

struct SpanLink {
  const Span* from = nullptr;
  const Span* to = nullptr;
};

// What sums up the lanes.
struct TimelineSummary {
  Lane critical_path = {"Critical path", "longest chain", {}};
  // The length of the critical path in each step. Empty while it is unknown.
  std::vector<int64_t> critical_path_ns;
  PartStrip parts;
};

// A Timeline holds pointers to its own spans, so it can be moved but not
// copied.
struct Timeline {
  // The first lane repeats the spans of the critical path.
  static constexpr int kCriticalLane = 0;

  Timeline() = default;
  Timeline(Timeline&&) = default;
  Timeline& operator=(Timeline&&) = default;

  // A very large run opens before its summary is done, and until then this is
  // empty.
  const TimelineSummary& summary() const;
  const Lane& lane(int index) const {
    return index == kCriticalLane ? summary().critical_path : lanes[index];
  }

  // The lanes of threads and streams.
  std::span<const Lane> threads() const {
    return std::span(lanes).subspan(lanes.empty() ? 0 : 1, thread_count);
  }

  // Returns the index of the step that is under way at that time.
  int StepAt(double time_ns) const;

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

  // Returns the span that queued the GPU work, or null.
  const Span* LaunchOf(const Span& work) const;
  std::vector<const Span*> WorkOf(const Span& launch) const;
  // Returns the span on a thread or a stream that `span` repeats or helps.
  const Span* OriginalOf(const Span& span) const;

  // Empty if nothing ran. The first lane has no spans, and keeps the place of
  // the summary's critical path. Then come threads(), with the lanes of one
  // device adjacent. The rest are intra-op threads, and the stages of input
  // pipelines, whose spans repeat those of threads.
  std::vector<Lane> lanes;
  int thread_count = 0;
  int64_t duration_ns = 0;
  // Where each step lies. It has an entry for each of RunAnalysis::steps.
  std::vector<TimeRange> steps;
  std::shared_future<TimelineSummary> coming_summary;
  // How busy the threads were in equal shares of the duration, from 0 to 1.
  std::vector<float> busyness;
  // The tensors and signals that went from one device to another, sorted by the
  // start of the receiving span.
  std::vector<SpanLink> transfers;
  // From a launch to its GPU work, sorted by the start of that work.
  std::vector<SpanLink> launches;

  std::vector<const Span*> by_node;
  std::vector<int> node_offsets;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_TIMELINE_H_
