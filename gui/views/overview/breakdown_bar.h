// One bar for the whole step, divided into its parts, with a legend below it.

#ifndef STEPSCOPE_GUI_VIEWS_OVERVIEW_BREAKDOWN_BAR_H_
#define STEPSCOPE_GUI_VIEWS_OVERVIEW_BREAKDOWN_BAR_H_

#include "gui/views/widgets/chart.h"

namespace stepscope::gui {

class BreakdownBar : public Chart {
 public:
  explicit BreakdownBar(ViewState& state);

 private:
  void Paint(QPainter& painter) const override;
  QString TipAt(QPoint point) const override;
  QRectF RectOf(const Breakdown& breakdown, StepPart part) const;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_OVERVIEW_BREAKDOWN_BAR_H_
