#include "gui/views/compare/sweep_chart.h"

#include <algorithm>
#include <utility>

#include "gui/views/widgets/theme.h"
#include "proto/stepscope/run.pb.h"

namespace stepscope::gui {
namespace {

constexpr int kMargin = 16;

double ExamplesPerSecond(const HistoryEntry& run) {
  return 1e3 * static_cast<double>(run.batch_size) / run.median_step_ms;
}

void PaintBar(QPainter& painter, QRect area, double share, int category,
              const QString& figure) {
  const int room =
      area.width() - painter.fontMetrics().horizontalAdvance("0000000000");
  const QRect bar(area.left(), area.top() + 4,
                  std::max(qRound(room * share), 1), area.height() - 8);
  painter.fillRect(bar, CategoryColor(category));
  area.setLeft(bar.right() + 6);
  painter.drawText(area, Qt::AlignVCenter, figure);
}

}  // namespace

SweepChart::SweepChart(ViewState& state, const HistoryModel& history,
                       std::function<void(int64_t)> on_click)
    : Chart(state, "Batch sweep"),
      history_(history),
      on_click_(std::move(on_click)) {
  setObjectName("sweep");
  connect(&history, &HistoryModel::Listed, this, [this] { update(); });
}

std::vector<HistoryEntry> SweepChart::Runs() const {
  std::vector<HistoryEntry> runs;
  const int64_t sweep_id =
      state().run() ? run().source->summary().sweep_id() : 0;
  for (const HistoryEntry& entry : history_.entries()) {
    if (sweep_id != 0 && entry.sweep_id == sweep_id && entry.median_step_ms > 0)
      runs.push_back(entry);
  }
  std::ranges::stable_sort(runs, {}, &HistoryEntry::batch_size);
  return runs;
}

QRect SweepChart::RowRect(int row) const {
  const int line = fontMetrics().height() + 12;
  return {0, (row + 1) * line, width(), line};
}

void SweepChart::Paint(QPainter& painter) const {
  const std::vector<HistoryEntry> runs = Runs();
  if (runs.empty()) {
    return PaintEmptyState(
        painter, rect(),
        "This run is not part of a sweep. Choose Run > Sweep "
        "batch sizes.");
  }
  const int left = kMargin + fontMetrics().horizontalAdvance("Batch_____");
  const auto column = [&](int row, int index) {
    const int each = (width() - left) / 2;
    const QRect whole = RowRect(row);
    return index < 0
               ? whole.adjusted(kMargin, 0, 0, 0)
               : QRect(left + index * each, whole.top(), each, whole.height());
  };
  painter.setPen(Theme().muted);
  painter.drawText(column(-1, -1), Qt::AlignVCenter, "Batch");
  painter.drawText(column(-1, 0), Qt::AlignVCenter,
                   "Median step (less is better)");
  painter.drawText(column(-1, 1), Qt::AlignVCenter,
                   "Examples a second (more is better)");
  const double slowest_ms =
      std::ranges::max(runs, {}, &HistoryEntry::median_step_ms).median_step_ms;
  const double most =
      ExamplesPerSecond(std::ranges::max(runs, {}, ExamplesPerSecond));
  painter.setPen(Theme().text);
  for (int row = 0; row < std::ssize(runs); ++row) {
    const HistoryEntry& each = runs[row];
    if (each.run_id == run().run_id)
      painter.fillRect(RowRect(row), Theme().selection);
    painter.drawText(column(row, -1), Qt::AlignVCenter,
                     QString::number(each.batch_size));
    PaintBar(painter, column(row, 0), each.median_step_ms / slowest_ms, 1,
             ToQt(FormatMillis(each.median_step_ms)));
    const double rate = ExamplesPerSecond(each);
    PaintBar(painter, column(row, 1), most > 0 ? rate / most : 0, 0,
             QString::number(rate, 'f', rate < 100 ? 1 : 0));
  }
}

void SweepChart::Press(QPoint point) {
  const std::vector<HistoryEntry> runs = Runs();
  for (int row = 0; row < std::ssize(runs); ++row) {
    if (RowRect(row).contains(point)) on_click_(runs[row].run_id);
  }
}

}  // namespace stepscope::gui
