// The centre of the window: the views of the run on show, in tabs, or a hint
// on what to do while there is none. A new view is one more tab here.

#ifndef STEPSCOPE_GUI_VIEWS_RUN_VIEWS_H_
#define STEPSCOPE_GUI_VIEWS_RUN_VIEWS_H_

#include <QtWidgets/QStackedWidget>

#include "gui/models/view_state.h"

class QLabel;

namespace stepscope::gui {

class RunViews : public QStackedWidget {
 public:
  explicit RunViews(ViewState& state);

  void SetHint(const QString& title, const QString& text);

 private:
  QLabel* hint_title_;
  QLabel* hint_text_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_RUN_VIEWS_H_
