// The small charts of the overview.

#ifndef STEPSCOPE_GUI_VIEWS_OVERVIEW_OVERVIEW_CHARTS_H_
#define STEPSCOPE_GUI_VIEWS_OVERVIEW_OVERVIEW_CHARTS_H_

#include <QtCore/QString>
#include <vector>

#include "gui/views/widgets/chart.h"

namespace stepscope::gui {

// The timed steps in order, with their median.
class StepTrend : public Chart {
 public:
  explicit StepTrend(ViewState& state);

 private:
  void Paint(QPainter& painter) const override;

  // Step times in milliseconds. If there are many steps, each bar is the
  // slowest of several steps.
  std::vector<double> bars_;
};

// How many steps took how long.
class StepHistogram : public Chart {
 public:
  explicit StepHistogram(ViewState& state);

 private:
  void Count();
  void Paint(QPainter& painter) const override;
  QString TipAt(QPoint point) const override;

  std::vector<int> bins_;
  double fastest_ms_ = 0;
  double slowest_ms_ = 0;
};

// A row with a name, a bar, a time and a share for each entry.
class BarChart : public Chart {
 public:
  struct Bar {
    QString name;
    double time_us = 0;
    double share = 0;
    int category = -1;
    // What a click selects.
    Selection selection;
  };

  BarChart(ViewState& state, const QString& title) : Chart(state, title) {}

  // A bar whose share equals `longest` fills its row.
  void SetBars(std::vector<Bar> bars, double longest);
  QRect RowRect(int row) const;

 private:
  void Paint(QPainter& painter) const override;
  void Press(QPoint point) override;

  std::vector<Bar> bars_;
  double longest_ = 1;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_OVERVIEW_OVERVIEW_CHARTS_H_
