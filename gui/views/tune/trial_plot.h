// A search's trials by memory and speed, with their Pareto front.

#ifndef STEPSCOPE_GUI_VIEWS_TUNE_TRIAL_PLOT_H_
#define STEPSCOPE_GUI_VIEWS_TUNE_TRIAL_PLOT_H_

#include <QtWidgets/QWidget>
#include <functional>

#include "gui/models/tuning_model.h"

namespace stepscope::gui {

class TrialPlot : public QWidget {
 public:
  // `on_click` gets the trial's index.
  TrialPlot(const TuningModel& model, std::function<void(int)> on_click);

  // Highlights a trial, or no trial if `trial` is -1.
  void Mark(int trial);

  // The trial must not have been rejected.
  QPointF PointOf(int trial) const;

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

 private:
  void Fit();
  QRectF PlotRect() const;
  QPointF PointAt(double bytes, double ms) const;
  int TrialAt(QPointF point) const;
  void PaintAxes(QPainter& painter) const;

  const TuningModel& model_;
  const std::function<void(int)> on_click_;
  // The indices of the trials that have figures.
  std::vector<int> plotted_;
  // The plotted range: bytes on the x axis, and the logarithm of the time on
  // the y axis.
  QRectF range_;
  int marked_ = -1;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_TUNE_TRIAL_PLOT_H_
