// The centre of the window: the views of the current run, in tabs, or only the
// graph of a model that has not run, or a hint while nothing is open. A new
// view is one more tab here.

#ifndef STEPSCOPE_GUI_VIEWS_WINDOW_RUN_VIEWS_H_
#define STEPSCOPE_GUI_VIEWS_WINDOW_RUN_VIEWS_H_

#include <QtWidgets/QStackedWidget>

#include "absl/status/status.h"
#include "gui/models/view_state.h"

class QLabel;
class QTabWidget;

namespace stepscope::gui {

class GraphView;

class RunViews : public QStackedWidget {
 public:
  explicit RunViews(ViewState& state);

  // Adds a view that needs more than the ViewState, and returns the view's
  // index. If `needs_run` is false, the view can be shown without a run.
  int AddView(QWidget* view, const QString& title, bool needs_run);

  void SetHint(const QString& title, const QString& text);

  QStringList Titles() const;
  void ShowView(int index);
  // Saves a picture of the current view, or of the whole graph: as SVG if the
  // path ends in .svg, and otherwise as PNG.
  absl::Status SavePicture(const QString& path);

 protected:
  void contextMenuEvent(QContextMenuEvent* event) override;

 private:
  void FollowRun();

  ViewState& state_;
  GraphView* graph_;
  bool had_run_ = false;
  QList<QWidget*> views_without_run_;
  QLabel* hint_title_;
  QLabel* hint_text_;
  QTabWidget* tabs_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_WINDOW_RUN_VIEWS_H_
