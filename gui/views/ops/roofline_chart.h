// Each node's speed against its arithmetic for each byte, under the best that
// the machine did. A node under the slope waits for memory, one under the flat
// part for the cores.

#ifndef STEPSCOPE_GUI_VIEWS_OPS_ROOFLINE_CHART_H_
#define STEPSCOPE_GUI_VIEWS_OPS_ROOFLINE_CHART_H_

#include <vector>

#include "gui/views/widgets/chart.h"

namespace stepscope::gui {

class RooflineChart : public Chart {
 public:
  explicit RooflineChart(ViewState& state);

  // `node` is an index into the run's nodes, with FLOPs and bytes.
  QPointF PointOf(int node) const;

 private:
  void ChooseNodes();
  QRectF PlotRect() const;
  QPointF PointAt(double flops_per_byte, double gflops) const;
  int NodeAt(QPoint point) const;
  void PaintAxes(QPainter& painter) const;
  void PaintRoof(QPainter& painter) const;

  void Paint(QPainter& painter) const override;
  QString TipAt(QPoint point) const override;
  void Press(QPoint point) override;

  // Costliest first.
  std::vector<int> nodes_;
  // The powers of ten at the ends of the axes.
  QRectF decades_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_OPS_ROOFLINE_CHART_H_
