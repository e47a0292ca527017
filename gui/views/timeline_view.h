// One traced step, with a lane for each device and thread. The wheel zooms, a
// drag pans, a click selects; W, A, S and D do the same as in other profilers.

#ifndef STEPSCOPE_GUI_VIEWS_TIMELINE_VIEW_H_
#define STEPSCOPE_GUI_VIEWS_TIMELINE_VIEW_H_

#include <QtWidgets/QAbstractScrollArea>

#include "gui/models/timeline_geometry.h"
#include "gui/models/view_state.h"

namespace stepscope::gui {

class TimelineView : public QAbstractScrollArea {
 public:
  explicit TimelineView(ViewState& state);

  const TimelineGeometry& plot() const { return geometry_; }

  // Tall enough for all lanes.
  QSize sizeHint() const override;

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
  void ShowRun();
  void RevealSelection();
  void UpdateScrollRange();

  void PaintRuler(QPainter& painter) const;
  void PaintLaneLabel(QPainter& painter, int lane) const;
  void PaintSpan(QPainter& painter, int lane, const Span& span) const;
  void PaintLegend(QPainter& painter) const;

  ViewState& state_;
  TimelineGeometry geometry_;
  const Span* hovered_ = nullptr;
  QPointF last_mouse_;
  bool dragging_ = false;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_TIMELINE_VIEW_H_
