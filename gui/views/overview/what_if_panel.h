// Predicts the step time with a different number of inter-op threads, or with
// the selected nodes made faster.

#ifndef STEPSCOPE_GUI_VIEWS_OVERVIEW_WHAT_IF_PANEL_H_
#define STEPSCOPE_GUI_VIEWS_OVERVIEW_WHAT_IF_PANEL_H_

#include <QtWidgets/QWidget>

#include "gui/models/latest_job.h"
#include "gui/models/view_state.h"

class QDoubleSpinBox;
class QLabel;
class QSpinBox;

namespace stepscope::gui {

class WhatIfPanel : public QWidget {
 public:
  explicit WhatIfPanel(ViewState& state);

 private:
  void Predict();

  const ViewState& state_;
  QSpinBox* threads_;
  QDoubleSpinBox* factor_;
  QLabel* answer_;
  LatestJob job_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_OVERVIEW_WHAT_IF_PANEL_H_
