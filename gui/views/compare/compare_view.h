// Compares the current run with a baseline. It shows the verdict and the
// settings that differ, and below them either the changes by node, both
// timelines, or the sweep of batch sizes that the run belongs to.

#ifndef STEPSCOPE_GUI_VIEWS_COMPARE_COMPARE_VIEW_H_
#define STEPSCOPE_GUI_VIEWS_COMPARE_COMPARE_VIEW_H_

#include <QtWidgets/QWidget>

#include "gui/models/text_table.h"
#include "gui/models/workbench.h"

class QComboBox;
class QLabel;
class QStackedWidget;
class QToolButton;

namespace stepscope::gui {

class DataTable;
class TimelineView;

class CompareView : public QWidget {
 public:
  explicit CompareView(Workbench& workbench);

  void ShowSweep();

 protected:
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;

 private:
  QWidget* CreateSummary();
  QWidget* CreateTimelines();
  void ListRuns();
  void ShowSummary();
  void ShowDetails();
  void ShowChanges(const std::vector<TimeChange>& changes,
                   QString Selection::* selects);
  void ShowMoves();

  Workbench& workbench_;
  ComparisonModel& model_;
  TextTable rows_;
  // What a click on each row selects.
  std::function<Selection(int row)> selection_at_;
  QComboBox* baseline_;
  QToolButton* rerun_;
  QComboBox* detail_;
  QLabel* headline_;
  QLabel* facts_;
  QWidget* summary_;
  QStackedWidget* details_;
  DataTable* table_;
  QLabel* first_title_;
  QLabel* second_title_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_COMPARE_COMPARE_VIEW_H_
