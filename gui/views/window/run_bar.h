// The tool bar: Run and Cancel, the step counts, the engine, the progress, and
// the filter that all views share.

#ifndef STEPSCOPE_GUI_VIEWS_WINDOW_RUN_BAR_H_
#define STEPSCOPE_GUI_VIEWS_WINDOW_RUN_BAR_H_

#include <QtWidgets/QToolBar>

#include "gui/models/workbench.h"

namespace stepscope::gui {

class RunBar : public QToolBar {
 public:
  RunBar(Workbench& workbench, QAction* run, QAction* cancel);

  void FocusFilter();

 private:
  void AddCount(const char* name, const QString& label, int least, int most,
                int& count);
  void AddProgress(Workbench& workbench);

  QWidget* filter_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_WINDOW_RUN_BAR_H_
