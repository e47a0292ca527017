// An allocator's use over one step. Each larger tensor is a band that lasts as
// long as the tensor lives.

#ifndef STEPSCOPE_GUI_VIEWS_MEMORY_MEMORY_CHART_H_
#define STEPSCOPE_GUI_VIEWS_MEMORY_MEMORY_CHART_H_

#include <functional>

#include "gui/views/widgets/chart.h"

namespace stepscope::gui {

class MemoryChart : public Chart {
 public:
  MemoryChart(ViewState& state, std::function<void(int64_t time_ns)> on_pick);

  // `curve` must belong to the current step, or be null.
  void Show(const MemoryCurve* curve, int64_t moment_ns);
  double XAt(double time_ns) const;
  double YAt(double bytes) const;

 private:
  QRect PlotRect() const;
  double Duration() const;
  MemorySample SampleAt(int x) const;
  const MemoryBlock* BlockAt(QPoint point) const;
  QColor ColorOf(const MemoryBlock& block) const;
  void PaintBands(QPainter& painter) const;
  void Paint(QPainter& painter) const override;
  QString TipAt(QPoint point) const override;
  void Press(QPoint point) override;
  void mouseMoveEvent(QMouseEvent* event) override { Press(event->pos()); }

  std::function<void(int64_t)> on_pick_;
  const MemoryCurve* curve_ = nullptr;
  int64_t moment_ns_ = 0;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_MEMORY_MEMORY_CHART_H_
