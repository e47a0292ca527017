// The two small charts of the overview.

#ifndef STEPSCOPE_GUI_VIEWS_OVERVIEW_CHARTS_H_
#define STEPSCOPE_GUI_VIEWS_OVERVIEW_CHARTS_H_

#include <QtWidgets/QWidget>
#include <vector>

#include "gui/models/view_state.h"

namespace stepscope::gui {

// The timed steps in order, with their median.
class StepChart : public QWidget {
 public:
  explicit StepChart(const ViewState& state);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  void ShowRun();

  const ViewState& state_;
  // In milliseconds. With many steps, each is the slowest of several.
  std::vector<double> bars_;
};

// The costliest op types. A click selects one.
class OpTypeChart : public QWidget {
 public:
  explicit OpTypeChart(ViewState& state);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

 private:
  int RowCount() const;
  int RowHeight() const { return fontMetrics().height() + 7; }

  ViewState& state_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_OVERVIEW_CHARTS_H_
