// The graph as it ran, coloured by cost or by device. It is laid out off the UI
// thread, and only while it is visible.

#ifndef STEPSCOPE_GUI_VIEWS_GRAPH_VIEW_H_
#define STEPSCOPE_GUI_VIEWS_GRAPH_VIEW_H_

#include <QtWidgets/QWidget>

#include "gui/models/latest_job.h"
#include "gui/models/view_state.h"
#include "gui/views/graph_canvas.h"

class QLabel;

namespace stepscope::gui {

class GraphView : public QWidget {
 public:
  explicit GraphView(ViewState& state);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  // Whether the selection lies at or beyond the edge of the part on show.
  bool NeedsNewFocus() const;
  void LayOutIfNeeded();

  ViewState& state_;
  GraphCanvas* canvas_;
  QLabel* extent_;
  bool run_changed_ = true;
  LatestJob layout_job_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_GRAPH_VIEW_H_
