// Plots each node's FLOP/s against its FLOPs per byte, under the roof of its
// device's peak rates. A node under the slope is limited by memory bandwidth,
// and a node under the flat part by arithmetic.

#ifndef STEPSCOPE_GUI_VIEWS_OPS_ROOFLINE_CHART_H_
#define STEPSCOPE_GUI_VIEWS_OPS_ROOFLINE_CHART_H_

#include <vector>

#include "gui/views/widgets/chart.h"

namespace stepscope::gui {

class RooflineChart : public Chart {
 public:
  explicit RooflineChart(ViewState& state);

  // `node` is an index into the run's nodes. That node's FLOPs and bytes must
  // be known.
  QPointF PointOf(int node) const;

 private:
  void ChooseNodes();
  QRectF PlotRect() const;
  QPointF PointAt(double flops_per_byte, double gflops) const;
  int NodeAt(QPoint point) const;
  void PaintAxes(QPainter& painter) const;
  void PaintRoofs(QPainter& painter) const;

  void Paint(QPainter& painter) const override;
  QString TipAt(QPoint point) const override;
  void Press(QPoint point) override;

  // Costliest first.
  std::vector<int> nodes_;
  // Those of the nodes' devices, where they were measured.
  std::vector<const Roof*> roofs_;
  // The powers of ten at the ends of the axes.
  QRectF decades_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_OPS_ROOFLINE_CHART_H_
