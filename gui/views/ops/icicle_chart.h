// Draws name scopes as rows of blocks. A block is as wide as its scope's time,
// and lies above the blocks of the scope's contents. A click selects. A double
// click zooms in, or on the top row zooms out.

#ifndef STEPSCOPE_GUI_VIEWS_OPS_ICICLE_CHART_H_
#define STEPSCOPE_GUI_VIEWS_OPS_ICICLE_CHART_H_

#include <vector>

#include "gui/views/widgets/chart.h"

namespace stepscope::gui {

class IcicleChart : public Chart {
 public:
  explicit IcicleChart(ViewState& state);

  // Empty if the scope or node of that name is not drawn.
  QRectF RectOf(const QString& path) const;

 private:
  struct Block {
    int item = 0;
    QRectF rect;
  };

  // Fills in `times_us_`. This waits until the times are first needed after a
  // change, because the chart is often hidden.
  void Measure() const;
  std::vector<Block> Blocks() const;
  void AddBlocks(int item, QRectF rect, std::vector<Block>& blocks) const;
  int ItemAt(QPoint point) const;
  Selection SelectionOf(int item) const;

  void Paint(QPainter& painter) const override;
  QString TipAt(QPoint point) const override;
  void Press(QPoint point) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;

  // For each item of the run's scope tree, the time of its nodes that pass the
  // filter.
  mutable std::vector<double> times_us_;
  int top_ = 0;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_OPS_ICICLE_CHART_H_
