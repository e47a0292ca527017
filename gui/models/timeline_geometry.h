// Maps between a timeline and a view's pixels: the zoom, the scroll position,
// and where each lane, span and tick of the ruler lies.

#ifndef STEPSCOPE_GUI_MODELS_TIMELINE_GEOMETRY_H_
#define STEPSCOPE_GUI_MODELS_TIMELINE_GEOMETRY_H_

#include <QtCore/QRect>
#include <QtCore/QString>
#include <vector>

#include "gui/models/timeline.h"

namespace stepscope::gui {

class TimelineGeometry {
 public:
  // In pixels: the heading above a device's lanes.
  static constexpr int kDeviceHeight = 20;

  struct Tick {
    int x = 0;
    QString label;
  };

  // Shows all of `timeline`, which must live until the next call.
  void SetTimeline(const Timeline& timeline, int text_height, bool has_counter);
  void Clear() { lane_tops_.clear(); }
  // Sets the stretch that the view can pan over, and zooms out to show all of
  // it. The ruler counts from its beginning.
  void SetExtent(TimeRange extent) {
    extent_ = extent;
    ZoomToAll();
  }
  TimeRange extent() const { return extent_; }

  // A compact view has low lanes, and neither the minimap nor the steps' names.
  void set_compact() { is_compact_ = true; }
  void set_size(QSize size) { size_ = size; }
  void set_scroll(int pixels) { scroll_ = pixels; }

  // The times at the left and right edges. They stay within the extent.
  double begin_ns() const { return begin_ns_; }
  double end_ns() const { return begin_ns_ + length_ns_; }
  void Pan(double pixels);
  // Does nothing if some of the span is in view.
  void PanTo(const Span& span);
  // Zooms so that the time under `x` stays under `x`.
  void ZoomAt(double x, double factor);
  void ZoomTo(const Span& span);
  void ZoomLike(const TimelineGeometry& other) {
    SetRange(other.begin_ns_ - other.extent_.begin_ns + extent_.begin_ns,
             other.length_ns_);
  }
  void ZoomToRange(TimeRange range) {
    SetRange(range.begin_ns, range.duration_ns());
  }
  void ZoomToAll() { ZoomToRange(extent_); }
  // Brings the time at `x` of the minimap to the middle.
  void CenterOnMinimap(double x);

  double TimeAt(double x) const;
  double XAt(double time_ns) const;

  int lane_count() const { return static_cast<int>(lane_tops_.size()); }
  bool BeginsDevice(int lane) const;
  // Returns the height at which all lanes fit without scrolling.
  int FullHeight() const;
  // The parts of the view, from top to bottom. All but the legend leave room
  // for labels on their left.
  QRect MinimapRect() const;
  QRect RulerRect() const;
  // The names of the steps, and below them the parts of their breakdown.
  QRect StepsRect() const;
  QRect PartsRect() const;
  QRect PlotRect() const;
  // Empty if there is no counter.
  QRect CounterRect() const;
  QRect LegendRect() const;
  QRect LaneRect(int lane) const;
  QRectF SpanRect(int lane, const Span& span) const;
  std::vector<Tick> Ticks() const;

  // The last lane that begins at or above `y`, or -1.
  int LaneFrom(double y) const;
  // The lane under the point, or -1.
  int LaneAt(QPointF point) const;
  const Span* SpanAt(QPointF point) const;

 private:
  int Top() const;
  void SetRange(double begin_ns, double length_ns);

  const Timeline* timeline_ = nullptr;
  TimeRange extent_;
  double begin_ns_ = 0;
  double length_ns_ = 1;
  QSize size_;
  bool is_compact_ = false;
  int scroll_ = 0;
  // Each lane's top, in pixels below the top of the first device's heading.
  std::vector<int> lane_tops_;
  int lane_height_ = 0;
  int counter_height_ = 0;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_TIMELINE_GEOMETRY_H_
