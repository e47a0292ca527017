// The stored runs. Selecting one shows it.

#ifndef STEPSCOPE_GUI_VIEWS_HISTORY_PANEL_H_
#define STEPSCOPE_GUI_VIEWS_HISTORY_PANEL_H_

#include <QtWidgets/QTreeView>

#include "gui/models/workbench.h"

namespace stepscope::gui {

class HistoryPanel : public QTreeView {
 public:
  explicit HistoryPanel(Workbench& workbench);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  void MarkShownRun();

  Workbench& workbench_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_HISTORY_PANEL_H_
