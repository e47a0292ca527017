// Each allocator's use over one traced step, and the tensors alive at its peak
// or at the moment that the user clicks.

#ifndef STEPSCOPE_GUI_VIEWS_MEMORY_MEMORY_VIEW_H_
#define STEPSCOPE_GUI_VIEWS_MEMORY_MEMORY_VIEW_H_

#include <QtWidgets/QWidget>
#include <functional>

#include "gui/models/live_tensors_model.h"
#include "gui/views/widgets/chart.h"

class QComboBox;
class QLabel;

namespace stepscope::gui {

class DataTable;

class MemoryChart : public Chart {
 public:
  MemoryChart(ViewState& state, std::function<void(int64_t time_ns)> on_pick);

  // `curve` must belong to the current step, or be null.
  void Show(const MemoryCurve* curve, int64_t moment_ns);
  double XAt(double time_ns) const;

 private:
  QRect PlotRect() const;
  double Duration() const;
  MemorySample SampleAt(int x) const;
  void Paint(QPainter& painter) const override;
  QString TipAt(QPoint point) const override;
  void Press(QPoint point) override;
  void mouseMoveEvent(QMouseEvent* event) override { Press(event->pos()); }

  std::function<void(int64_t)> on_pick_;
  const MemoryCurve* curve_ = nullptr;
  int64_t moment_ns_ = 0;
};

class MemoryView : public QWidget {
 public:
  explicit MemoryView(ViewState& state);

 protected:
  void showEvent(QShowEvent* /*event*/) override { ShowMoment(moment_ns_); }

 private:
  // Returns null if the step has no memory data.
  const MemoryCurve* Curve() const;
  void ListAllocators();
  void ShowPeak();
  void ShowMoment(int64_t time_ns);
  void MarkSelection();

  ViewState& state_;
  LiveTensorsModel* model_;
  QComboBox* allocators_;
  MemoryChart* chart_;
  DataTable* table_;
  int64_t moment_ns_ = 0;
  bool marking_ = false;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_MEMORY_MEMORY_VIEW_H_
