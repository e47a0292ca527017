// The graph tab: which graph, how it is coloured and what is unfolded, or the
// placement table in its place. Layout happens off the UI thread, and only
// while the tab is visible.

#ifndef STEPSCOPE_GUI_VIEWS_GRAPH_GRAPH_VIEW_H_
#define STEPSCOPE_GUI_VIEWS_GRAPH_GRAPH_VIEW_H_

#include <QtWidgets/QWidget>
#include <set>

#include "gui/models/latest_job.h"
#include "gui/models/view_state.h"
#include "gui/views/graph/graph_canvas.h"

class QComboBox;
class QLabel;
class QToolButton;

namespace stepscope::gui {

class GraphView : public QWidget {
 public:
  explicit GraphView(ViewState& state);

  // Null unless a graph is drawn.
  const GraphCanvas* canvas() const {
    return canvas_->isVisible() && canvas_->graph() ? canvas_ : nullptr;
  }

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void EnableControls();
  GraphKind kind() const;
  bool by_change() const;
  void Rebuild();
  void FollowSelection();
  void Toggle(int item);
  // With no `graph`, builds the chosen kind first.
  void LayOut(std::shared_ptr<const NodeGraph> graph, int anchor);
  void Deliver(std::shared_ptr<const NodeGraph> graph,
               absl::StatusOr<GraphLayout> layout, int anchor);
  QToolButton* PinButton();

  ViewState& state_;
  GraphCanvas* canvas_;
  QComboBox* kinds_;
  QComboBox* colors_;
  QToolButton* repeats_;
  QToolButton* as_table_;
  QLabel* extent_;
  // Both hold items of the graph that the canvas shows.
  std::set<int> unfolded_;
  int focus_ = -1;
  bool is_stale_ = false;
  bool shows_changes_ = false;
  LatestJob layout_job_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_GRAPH_GRAPH_VIEW_H_
