// The stored runs. Selecting a run shows it, and a run can also be named,
// reopened, compared with or deleted.

#ifndef STEPSCOPE_GUI_VIEWS_HISTORY_HISTORY_PANEL_H_
#define STEPSCOPE_GUI_VIEWS_HISTORY_HISTORY_PANEL_H_

#include <QtWidgets/QWidget>

#include "gui/models/workbench.h"

namespace stepscope::gui {

class DataTable;

class HistoryPanel : public QWidget {
 public:
  // `show_comparison` is called once the user has chosen a run to compare with.
  HistoryPanel(Workbench& workbench, std::function<void()> show_comparison);

  // Makes the filter box, which goes in the panel's title bar.
  QWidget* CreateFilter();

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void AddActions();
  void MarkShownRun();
  void ShowMenu(QPoint position);
  void Rename(int64_t run_id);
  void ConfirmDeletion(int64_t run_id);

  Workbench& workbench_;
  std::function<void()> show_comparison_;
  HistoryModel& list_;
  DataTable* table_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_HISTORY_HISTORY_PANEL_H_
