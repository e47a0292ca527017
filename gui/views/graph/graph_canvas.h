// Shows a laid-out graph. The wheel zooms, a drag pans, a click selects, and a
// double click or Return folds or unfolds a scope. While the graph does not
// fit, a minimap in a corner moves the view.

#ifndef STEPSCOPE_GUI_VIEWS_GRAPH_GRAPH_CANVAS_H_
#define STEPSCOPE_GUI_VIEWS_GRAPH_GRAPH_CANVAS_H_

#include <QtGui/QTransform>
#include <QtWidgets/QWidget>
#include <functional>
#include <memory>
#include <vector>

#include "gui/models/graph_layout.h"
#include "gui/models/view_state.h"
#include "gui/views/graph/graph_painter.h"

namespace stepscope::gui {

class GraphCanvas : public QWidget {
 public:
  // `on_toggle` gets the item of the scope to fold or unfold.
  GraphCanvas(ViewState& state, std::function<void(int item)> on_toggle);

  // If `graph` is already shown, the top of item `anchor` stays at the same
  // place on the screen, unless the view has to move to show that item.
  void ShowLayout(std::shared_ptr<const NodeGraph> graph, GraphLayout layout,
                  int anchor);
  // Shows a message in place of a graph.
  void ShowMessage(const QString& message);
  void SetColoring(GraphColoring coloring);
  void FitAll();
  void RevealSelection();

  // Null while there is a message.
  const std::shared_ptr<const NodeGraph>& graph() const { return graph_; }
  const GraphLayout& arrangement() const { return layout_; }
  // The item of the selected node or scope, or -1.
  int SelectedItem() const;
  // Returns the box in widget coordinates. It is empty if no node or scope of
  // that name is drawn.
  QRectF RectOf(const QString& name) const;
  // Empty while the whole graph is in view.
  QRectF MinimapRect() const;
  // Call these only while there is a graph.
  GraphScene Scene() const;
  // A picture of the whole graph has this size, whatever is in view.
  QSize PictureSize() const;
  void PaintPicture(QPainter& painter) const;

 protected:
  void paintEvent(QPaintEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  bool event(QEvent* event) override;

 private:
  QTransform Transform() const;
  QTransform ToMinimap() const;
  QRectF ViewRect() const;
  double ScaleToFit() const;
  void BringIntoView(const QRectF& box);
  Selection SelectionOf(int item) const;
  void ShowCostliest();
  void MoveTowards(QPointF point);
  void ZoomAt(QPointF point, double factor);
  void FindMatches();
  // Returns the innermost item at the point, or -1.
  int ItemAt(QPointF point) const;

  ViewState& state_;
  std::function<void(int)> on_toggle_;
  std::shared_ptr<const NodeGraph> graph_;
  GraphLayout layout_;
  std::vector<bool> matches_;
  QString message_;
  GraphColoring coloring_ = GraphColoring::kByTime;
  // The point of the layout that is in the middle of the widget.
  QPointF center_;
  double scale_ = 1;
  QPointF last_mouse_;
  bool dragging_ = false;
  bool is_on_minimap_ = false;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_GRAPH_GRAPH_CANVAS_H_
