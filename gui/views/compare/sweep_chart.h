// The step time and the throughput at each batch size of the current run's
// sweep.

#ifndef STEPSCOPE_GUI_VIEWS_COMPARE_SWEEP_CHART_H_
#define STEPSCOPE_GUI_VIEWS_COMPARE_SWEEP_CHART_H_

#include <vector>

#include "gui/models/history_model.h"
#include "gui/views/widgets/chart.h"

namespace stepscope::gui {

class SweepChart : public Chart {
 public:
  SweepChart(ViewState& state, const HistoryModel& history,
             std::function<void(int64_t run_id)> on_click);

  // The timed runs of the sweep, by their batch size.
  std::vector<HistoryEntry> Runs() const;
  QRect RowRect(int row) const;

 private:
  void Paint(QPainter& painter) const override;
  void Press(QPoint point) override;

  const HistoryModel& history_;
  std::function<void(int64_t)> on_click_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_COMPARE_SWEEP_CHART_H_
