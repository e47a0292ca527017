// Draws a laid-out graph. The wheel zooms, a drag pans, a click selects.

#ifndef STEPSCOPE_GUI_VIEWS_GRAPH_CANVAS_H_
#define STEPSCOPE_GUI_VIEWS_GRAPH_CANVAS_H_

#include <QtGui/QTransform>
#include <QtWidgets/QWidget>
#include <memory>

#include "gui/models/graph_layout.h"
#include "gui/models/view_state.h"

namespace stepscope::gui {

class GraphCanvas : public QWidget {
 public:
  enum class Coloring { kByCost, kByDevice };

  explicit GraphCanvas(ViewState& state);

  // `layout` is of `run`.
  void ShowLayout(std::shared_ptr<const RunAnalysis> run, GraphLayout layout);
  // In place of a graph.
  void ShowMessage(const QString& message);
  void SetColoring(Coloring coloring);
  void FitAll();

  const GraphLayout& graph() const { return layout_; }
  // Null if the node is not drawn.
  const GraphLayout::Box* FindBox(const QString& node) const;
  QRectF ToWidget(const QRectF& rect) const {
    return Transform().mapRect(rect);
  }

 protected:
  void paintEvent(QPaintEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  bool event(QEvent* event) override;

 private:
  QTransform Transform() const;
  double ScaleToFit() const;
  void RevealSelection();
  const NodeProfile* NodeAt(QPointF point) const;
  QColor Fill(const NodeProfile& node) const;
  void PaintEdge(QPainter& painter, const GraphLayout::Edge& edge) const;
  void PaintBox(QPainter& painter, const GraphLayout::Box& box) const;
  void PaintLegend(QPainter& painter) const;

  ViewState& state_;
  std::shared_ptr<const RunAnalysis> run_;
  GraphLayout layout_;
  QString message_;
  Coloring coloring_ = Coloring::kByCost;
  // The point of the layout that is in the middle of the widget.
  QPointF center_;
  double scale_ = 1;
  QPointF last_mouse_;
  bool dragging_ = false;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_GRAPH_CANVAS_H_
