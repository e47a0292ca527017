// The spans of one traced step, indexed so that asking what to draw costs
// O(pixels * log(spans)) at any zoom.

#ifndef STEPSCOPE_GUI_MODELS_TIMELINE_H_
#define STEPSCOPE_GUI_MODELS_TIMELINE_H_

#include <QtCore/QString>
#include <cstdint>
#include <vector>

namespace stepscope::gui {

struct Span {
  // From the start of the step.
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  // Into RunAnalysis::nodes.
  int node = 0;

  int64_t duration_ns() const { return end_ns - begin_ns; }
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

  // What to draw for [begin_ns, end_ns) on `pixels` columns, in order of time.
  // Of the spans that begin in one column only the longest is kept, and the
  // last if it reaches into the next column.
  std::vector<const Span*> Visible(double begin_ns, double end_ns,
                                   int pixels) const;

  // The span at that time, or else the longest within `slack_ns`, or null.
  const Span* At(double time_ns, double slack_ns) const;

 private:
  int FirstEndingAfter(double time_ns) const;
  int FirstBeginningFrom(double time_ns) const;
  int Longer(int a, int b) const;
  int LongestIn(int first, int limit) const;

  QString device_;
  QString thread_;
  std::vector<Span> spans_;
  int64_t busy_ns_ = 0;
  // A segment tree of indices into `spans_`, with the leaves in its second
  // half.
  std::vector<int> longest_;
};

struct Timeline {
  // Adds a lane, or several if spans overlap, as those of waiting nodes do.
  void AddThread(const QString& device, const QString& thread,
                 std::vector<Span> spans);

  // Those of one device are adjacent.
  std::vector<Lane> lanes;
  int64_t duration_ns = 0;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_TIMELINE_H_
