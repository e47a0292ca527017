// Between a timeline and a view's pixels: the zoom, the scroll position, and
// where each lane, span and tick of the ruler lies.

#ifndef STEPSCOPE_GUI_MODELS_TIMELINE_GEOMETRY_H_
#define STEPSCOPE_GUI_MODELS_TIMELINE_GEOMETRY_H_

#include <QtCore/QRect>
#include <QtCore/QString>
#include <vector>

#include "gui/models/timeline.h"

namespace stepscope::gui {

class TimelineGeometry {
 public:
  // In pixels: the heading above a device's lanes, and the strip below all.
  static constexpr int kDeviceHeight = 22;
  static constexpr int kLegendHeight = 30;

  struct Tick {
    int x = 0;
    QString label;
  };

  // Shows all of `timeline`, which must live until the next call.
  void SetTimeline(const Timeline& timeline, int text_height);
  void set_size(QSize size) { size_ = size; }
  void set_scroll(int pixels) { scroll_ = pixels; }

  // The times at the left and right edges. They stay within the step.
  double begin_ns() const { return begin_ns_; }
  double end_ns() const { return begin_ns_ + length_ns_; }
  void Pan(double pixels);
  // Does nothing if some of the span is in view.
  void PanTo(const Span& span);
  // The time at `x` stays there.
  void ZoomAt(double x, double factor);
  void ZoomTo(const Span& span);
  void ZoomToAll() { SetRange(0, duration_ns_); }

  int lane_count() const { return static_cast<int>(lane_tops_.size()); }
  bool BeginsDevice(int lane) const;
  // The height that needs no scrolling.
  int FullHeight() const;
  // Where the spans go: all but the labels, the ruler and the legend.
  QRect PlotRect() const;
  QRect LaneRect(int lane) const;
  QRectF SpanRect(int lane, const Span& span) const;
  std::vector<Tick> Ticks() const;

  // The last lane that begins at or above `y`, or -1.
  int LaneFrom(double y) const;
  const Span* SpanAt(QPointF point) const;

 private:
  void SetRange(double begin_ns, double length_ns);
  double TimeAt(double x) const;
  double XAt(double time_ns) const;

  const Timeline* timeline_ = nullptr;
  double duration_ns_ = 0;
  double begin_ns_ = 0;
  double length_ns_ = 1;
  QSize size_;
  int scroll_ = 0;
  // From the top of the first device's heading.
  std::vector<int> lane_tops_;
  int lane_height_ = 0;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_TIMELINE_GEOMETRY_H_
