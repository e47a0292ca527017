// The advice for the current run. Each finding has links to its nodes and, if
// the remedy is a change of config, a button.

#ifndef STEPSCOPE_GUI_VIEWS_OVERVIEW_ADVICE_PANEL_H_
#define STEPSCOPE_GUI_VIEWS_OVERVIEW_ADVICE_PANEL_H_

#include <QtWidgets/QWidget>

#include "gui/models/latest_job.h"
#include "gui/models/view_state.h"
#include "runtime/profile/advice/advice.h"

namespace stepscope::gui {

class AdvicePanel : public QWidget {
 public:
  explicit AdvicePanel(ViewState& state);

 private:
  void Advise();
  void Clear();
  QWidget* Card(const Finding& finding);

  ViewState& state_;
  LatestJob job_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_OVERVIEW_ADVICE_PANEL_H_
