#include "gui/views/memory/memory_view.h"

#include <QtCore/QScopedValueRollback>
#include <QtWidgets/QComboBox>
#include <QtWidgets/QHeaderView>
#include <QtWidgets/QToolButton>
#include <algorithm>
#include <utility>

#include "gui/views/memory/memory_plot.h"
#include "gui/views/widgets/controls.h"
#include "gui/views/widgets/data_table.h"
#include "runtime/profile/report/units.h"

namespace stepscope::gui {
namespace {

QString Describe(MemorySample sample) {
  return ToQt(FormatBytes(sample.bytes) + " at " + FormatNanos(sample.time_ns));
}

}  // namespace

MemoryChart::MemoryChart(ViewState& state, std::function<void(int64_t)> on_pick)
    : Chart(state, "Memory over time"), on_pick_(std::move(on_pick)) {
  setObjectName("memory_chart");
  setMinimumHeight(110);
}

void MemoryChart::Show(const MemoryCurve* curve, int64_t moment_ns) {
  curve_ = curve;
  moment_ns_ = moment_ns;
  update();
}

QRect MemoryChart::PlotRect() const {
  const int line = fontMetrics().height();
  return rect().adjusted(fontMetrics().horizontalAdvance("00.0 MiB") + 18,
                         line + 12, -14, -line - 8);
}

double MemoryChart::Duration() const {
  return std::max<double>(state().step().timeline.duration_ns, 1);
}

double MemoryChart::XAt(double time_ns) const {
  return PlotRect().left() + time_ns / Duration() * PlotRect().width();
}

MemorySample MemoryChart::SampleAt(int x) const {
  const QRect plot = PlotRect();
  const double column_ns = Duration() / std::max(plot.width(), 1);
  const double from =
      std::max(std::min(x, plot.right()) - plot.left(), 0) * column_ns;
  return curve_->MostBetween(from, from + column_ns);
}

void MemoryChart::Paint(QPainter& painter) const {
  if (curve_ == nullptr) {
    return PaintEmptyState(
        painter, rect(),
        "This trace has no tensor sizes. Run with trace_level FULL_TRACE.");
  }
  const QRect plot = PlotRect();
  PaintMemoryCurve(painter, plot, *curve_, 0, Duration());
  painter.setPen(Theme().border);
  painter.drawLine(plot.left(), plot.bottom() + 1, plot.right(),
                   plot.bottom() + 1);
  painter.setPen(Theme().muted);
  const QRect axis(0, plot.top(), plot.left() - 8, plot.height());
  painter.drawText(axis, Qt::AlignRight,
                   ToQt(FormatBytes(curve_->use().peak.bytes)));
  painter.drawText(axis, Qt::AlignRight | Qt::AlignBottom, "0");
  const QRect below(plot.left(), plot.bottom() + 4, plot.width(),
                    fontMetrics().height());
  painter.drawText(below, Qt::AlignLeft, "0");
  painter.drawText(below, Qt::AlignHCenter, ToQt(FormatNanos(Duration() / 2)));
  painter.drawText(below, Qt::AlignRight, ToQt(FormatNanos(Duration())));

  const int x = qRound(XAt(moment_ns_));
  const QString label =
      (moment_ns_ == curve_->use().peak.time_ns ? "Peak: " : "") +
      Describe(curve_->MostBetween(moment_ns_, moment_ns_));
  const int label_width = fontMetrics().horizontalAdvance(label);
  painter.setPen(Theme().text);
  painter.drawLine(x, plot.top() - 4, x, plot.bottom());
  painter.drawText(
      std::max(std::min(x - label_width / 2, width() - label_width - 6), 6),
      plot.top() - 8, label);
}

QString MemoryChart::TipAt(QPoint point) const {
  return curve_ == nullptr ? QString() : Describe(SampleAt(point.x()));
}

void MemoryChart::Press(QPoint point) {
  if (curve_ != nullptr) on_pick_(SampleAt(point.x()).time_ns);
}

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
  table_->Fit(LiveTensorsModel::kShare, "100.0%_____");
  table_->Fit(LiveTensorsModel::kLifetime, "Alive for");
  QToolButton* peak =
      Button("peak", "Peak", "Go to the moment of the greatest use");
  FillPage(*this, ControlBar({StepPicker(state), nullptr, allocators_, peak}),
           Stacked("memory_split", chart_, table_, 38));
  setFocusProxy(table_);

  connect(peak, &QToolButton::clicked, this, &MemoryView::ShowPeak);
  connect(allocators_, &QComboBox::activated, this, &MemoryView::ShowPeak);
  connect(&state, &ViewState::RunChanged, this, &MemoryView::ListAllocators);
  connect(&state, &ViewState::StepChanged, this, &MemoryView::ListAllocators);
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
  return index < 0 ? nullptr : &state_.step().memory[index];
}

void MemoryView::ListAllocators() {
  const QVariant chosen = allocators_->currentData();
  allocators_->clear();
  if (state_.run()) {
    for (const MemoryCurve& curve : state_.step().memory) {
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
