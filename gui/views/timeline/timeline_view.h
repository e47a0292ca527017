// The traced steps, with a lane for each device and thread. The wheel zooms, a
// drag pans, a click selects a call or a gap, and a drag on the ruler or with
// Shift selects a range. W, A, S and D do the same as in other profilers.

#ifndef STEPSCOPE_GUI_VIEWS_TIMELINE_TIMELINE_VIEW_H_
#define STEPSCOPE_GUI_VIEWS_TIMELINE_TIMELINE_VIEW_H_

#include <QtWidgets/QAbstractScrollArea>

#include "gui/models/timeline_geometry.h"
#include "gui/models/view_state.h"

namespace stepscope::gui {

class TimelineView : public QAbstractScrollArea {
 public:
  explicit TimelineView(ViewState& state);

  // Gives the two views one time scale, on which they zoom and pan together.
  // Each shows only its current step, and both take the colours of `second`.
  // They are compact and have no memory curve, so that they fit above each
  // other.
  static void Pair(TimelineView& first, TimelineView& second);

  const TimelineGeometry& plot() const { return geometry_; }
  // The call of the selected node whose dependencies are drawn, or null.
  const Span* picked() const { return picked_; }

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void scrollContentsBy(int dx, int dy) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  bool viewportEvent(QEvent* event) override;

 private:
  enum class Drag { kNone, kUndecided, kPan, kRange, kMinimap };

  const Timeline& timeline() const { return state_.run()->timeline; }
  TimeRange Shown() const;
  void ShowRun();
  void ShowStep();
  // Repaints, and brings the partner to the same range.
  void Refresh();
  void RevealSelection();
  void UpdateScrollRange();
  void PickAt(QPointF point);
  void ZoomToSelection();
  Selection DraggedRange() const;
  QString TipAt(QPoint point) const;

  ViewState& state_;
  TimelineView* partner_ = nullptr;
  const ViewState* palette_ = &state_;
  TimelineGeometry geometry_;
  // The step that the view has last followed.
  int step_ = 0;
  const Span* picked_ = nullptr;
  const Span* hovered_ = nullptr;
  QPointF last_mouse_;
  Drag drag_ = Drag::kNone;
  double drag_begin_ns_ = 0;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_TIMELINE_TIMELINE_VIEW_H_
