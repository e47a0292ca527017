// The stored runs. Selecting a run shows it, and a run can also be named or
// deleted.

#ifndef STEPSCOPE_GUI_VIEWS_HISTORY_HISTORY_PANEL_H_
#define STEPSCOPE_GUI_VIEWS_HISTORY_HISTORY_PANEL_H_

#include <QtWidgets/QWidget>

#include "gui/models/workbench.h"

namespace stepscope::gui {

class DataTable;

class HistoryPanel : public QWidget {
 public:
  explicit HistoryPanel(Workbench& workbench);

  // Makes the filter box, which goes in the panel's title bar.
  QWidget* CreateFilter();

 private:
  void AddActions();
  void MarkShownRun();
  void ConfirmDeletion();

  Workbench& workbench_;
  HistoryModel& list_;
  DataTable* table_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_HISTORY_HISTORY_PANEL_H_
