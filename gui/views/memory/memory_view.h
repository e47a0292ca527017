// Each allocator's use over one traced step, and the tensors alive at its peak
// or at the moment that the user clicks.

#ifndef STEPSCOPE_GUI_VIEWS_MEMORY_MEMORY_VIEW_H_
#define STEPSCOPE_GUI_VIEWS_MEMORY_MEMORY_VIEW_H_

#include <QtWidgets/QWidget>

#include "gui/models/live_tensors_model.h"
#include "gui/views/memory/memory_chart.h"

class QComboBox;
class QLabel;

namespace stepscope::gui {

class DataTable;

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
