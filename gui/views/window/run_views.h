// The centre of the window: the views of the run on show, in tabs, or a hint
// on what to do while there is none. A new view is one more tab here.

#ifndef STEPSCOPE_GUI_VIEWS_WINDOW_RUN_VIEWS_H_
#define STEPSCOPE_GUI_VIEWS_WINDOW_RUN_VIEWS_H_

#include <QtWidgets/QStackedWidget>

#include "absl/status/status.h"
#include "gui/models/view_state.h"

class QLabel;
class QTabWidget;

namespace stepscope::gui {

class RunViews : public QStackedWidget {
 public:
  explicit RunViews(ViewState& state);

  // For the views that need more than the run on show. One that needs no run
  // can be shown in place of the hint. Returns its index.
  int AddView(QWidget* view, const QString& title, bool needs_run);

  void SetHint(const QString& title, const QString& text);

  QStringList Titles() const;
  void ShowView(int index);
  // The view on show, as SVG if the path ends in .svg and else as PNG.
  absl::Status SavePicture(const QString& path);

 private:
  void FollowRun();

  const ViewState& state_;
  QList<QWidget*> views_without_run_;
  QLabel* hint_title_;
  QLabel* hint_text_;
  QTabWidget* tabs_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_WINDOW_RUN_VIEWS_H_
