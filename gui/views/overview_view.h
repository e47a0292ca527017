// A run at a glance: its step times, where the time went, and what became of
// each setting.

#ifndef STEPSCOPE_GUI_VIEWS_OVERVIEW_VIEW_H_
#define STEPSCOPE_GUI_VIEWS_OVERVIEW_VIEW_H_

#include <QtWidgets/QScrollArea>

#include "gui/models/view_state.h"

class QLabel;

namespace stepscope::gui {

class OverviewView : public QScrollArea {
 public:
  explicit OverviewView(ViewState& state);

 private:
  void ShowRun();

  const ViewState& state_;
  QLabel* median_;
  QLabel* fastest_;
  QLabel* p90_;
  QLabel* first_;
  QLabel* notes_;
  QLabel* steps_heading_;
  QLabel* settings_;
  QLabel* facts_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_OVERVIEW_VIEW_H_
