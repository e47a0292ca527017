#include "gui/views/memory/memory_view.h"

#include <QtCore/QScopedValueRollback>
#include <QtWidgets/QComboBox>
#include <QtWidgets/QHeaderView>
#include <QtWidgets/QToolButton>
#include <algorithm>
#include <utility>

#include "gui/views/widgets/controls.h"
#include "gui/views/widgets/data_table.h"
#include "runtime/profile/report/units.h"

namespace stepscope::gui {

MemoryView::MemoryView(ViewState& state)
    : state_(state),
      model_(new LiveTensorsModel(state)),
      allocators_(Choice("allocator", "Allocator", {})),
      chart_(new MemoryChart(state,
                             [this](int64_t time_ns) { ShowMoment(time_ns); })),
      table_(new DataTable("live_tensors", "Tensors alive at that moment",
                           model_)) {
  model_->setParent(this);
  allocators_->setSizeAdjustPolicy(
      QComboBox::AdjustToMinimumContentsLengthWithIcon);
  allocators_->setMinimumContentsLength(18);
  table_->setAlternatingRowColors(true);
  table_->SetEmptyText(
      "No tensor is alive at this moment, or none matches the filter.");
  table_->header()->setSectionResizeMode(LiveTensorsModel::kTensor,
                                         QHeaderView::Stretch);
  table_->Fit(LiveTensorsModel::kOp, "___Conv2D___");
  table_->Fit(LiveTensorsModel::kShape, "float32[1,56,56,64]");
  table_->Fit(LiveTensorsModel::kBytes, "00.0 MiB");
  table_->Fit(LiveTensorsModel::kShare, "100.0%");
  table_->Fit(LiveTensorsModel::kLifetime, "Alive for");
  QToolButton* peak =
      Button("peak", "Peak", "Go to the moment of the greatest use");
  FillPage(*this, ControlBar({StepPicker(state), nullptr, allocators_, peak}),
           Stacked("memory_split", chart_, table_, 52));
  setFocusProxy(table_);

  connect(peak, &QToolButton::clicked, this, &MemoryView::ShowPeak);
  connect(allocators_, &QComboBox::activated, this, &MemoryView::ShowPeak);
  connect(&state, &ViewState::RunChanged, this, &MemoryView::ListAllocators);
  connect(&state, &ViewState::StepChanged, this, &MemoryView::ListAllocators);
  connect(&state, &ViewState::MoreAnalysed, this, &MemoryView::ListAllocators);
  connect(&state, &ViewState::FilterChanged, this,
          [this] { ShowMoment(moment_ns_); });
  connect(&state, &ViewState::SelectionChanged, this,
          &MemoryView::MarkSelection);
  connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged,
          this, [this](const QItemSelection& selected) {
            if (marking_ || selected.isEmpty()) return;
            const QScopedValueRollback marking(marking_, true);
            state_.Select(
                {.node = state_.run()
                             ->nodes[model_->NodeAt(selected.first().top())]
                             .name});
          });
}

const MemoryCurve* MemoryView::Curve() const {
  const int index = allocators_->currentIndex();
  return index < 0 ? nullptr
                   : &state_.memory()->steps[state_.step_index()][index];
}

void MemoryView::ListAllocators() {
  const QVariant chosen = allocators_->currentData();
  allocators_->clear();
  if (state_.run() && state_.memory() != nullptr) {
    for (const MemoryCurve& curve :
         state_.memory()->steps[state_.step_index()]) {
      const AllocatorUse& use = curve.use();
      allocators_->addItem(ToQt(use.name + ", " + FormatBytes(use.peak.bytes)),
                           ToQt(use.name));
    }
  }
  allocators_->setCurrentIndex(std::max(allocators_->findData(chosen), 0));
  allocators_->setEnabled(allocators_->count() > 0);
  ShowPeak();
}

void MemoryView::ShowPeak() {
  ShowMoment(Curve() == nullptr ? 0 : Curve()->use().peak.time_ns);
}

void MemoryView::ShowMoment(int64_t time_ns) {
  moment_ns_ = time_ns;
  const MemoryCurve* curve = Curve();
  chart_->Show(curve, time_ns);
  model_->Show(curve != nullptr && isVisible() ? &curve->use() : nullptr,
               time_ns);
  MarkSelection();
}

void MemoryView::MarkSelection() {
  if (marking_) return;
  const QScopedValueRollback marking(marking_, true);
  table_->setCurrentIndex(
      model_->index(model_->RowOf(state_.selected_node()), 0));
}

}  // namespace stepscope::gui
