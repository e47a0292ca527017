#include "gui/views/overview/overview_charts.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "gui/views/widgets/theme.h"
#include "runtime/profile/report/units.h"

namespace stepscope::gui {
namespace {

constexpr size_t kMaxBars = 200;
constexpr int kChartHeight = 88;

QColor BarColor() { return Mix(Theme().accent, Theme().base, 0.6); }

}  // namespace

StepTrend::StepTrend(ViewState& state) : Chart(state, "Step times in order") {
  setFixedHeight(kChartHeight);
  connect(&state, &ViewState::RunChanged, this, [this, &state] {
    if (!state.run()) return;
    const std::vector<double>& steps = run().step_ms;
    bars_.assign(std::min(steps.size(), kMaxBars), 0);
    for (size_t i = 0; i < steps.size(); ++i) {
      double& bar = bars_[i * bars_.size() / steps.size()];
      bar = std::max(bar, steps[i]);
    }
  });
}

void StepTrend::Paint(QPainter& painter) const {
  const double slowest = bars_.empty() ? 0 : std::ranges::max(bars_);
  if (slowest <= 0)
    return PaintEmptyState(painter, rect(), "No step was timed.");
  const int axis_width = fontMetrics().horizontalAdvance("00.0 ms") + 8;
  const QRectF plot =
      QRectF(rect()).adjusted(axis_width, 2, 0, -fontMetrics().height() - 2);
  painter.setPen(Theme().muted);
  const QRectF axis(0, 0, axis_width - 6, plot.bottom());
  painter.drawText(axis, Qt::AlignRight | Qt::AlignTop,
                   ToQt(FormatMillis(slowest)));
  painter.drawText(axis, Qt::AlignRight | Qt::AlignBottom, "0");
  painter.drawText(rect().adjusted(axis_width, 0, 0, 0), Qt::AlignBottom,
                   "first to last");

  const auto y_at = [&](double milliseconds) {
    return plot.bottom() - plot.height() * milliseconds / slowest;
  };
  const double pitch = std::min(plot.width() / bars_.size(), 40.0);
  for (int i = 0; i < bars_.size(); ++i) {
    const QPointF top_left(plot.left() + i * pitch, y_at(bars_[i]));
    const double right = top_left.x() + pitch - (pitch > 4 ? 1 : 0);
    painter.fillRect(QRectF(top_left, QPointF(right, plot.bottom())),
                     BarColor());
  }
  const double median = y_at(run().median_step_ms);
  painter.setPen(QPen(Theme().accent, 1, Qt::DashLine));
  painter.drawLine(QLineF(plot.left(), median, plot.right(), median));
}

StepHistogram::StepHistogram(ViewState& state)
    : Chart(state, "Distribution of step times") {
  setFixedHeight(kChartHeight);
  connect(&state, &ViewState::RunChanged, this, &StepHistogram::Count);
}

void StepHistogram::Count() {
  bins_.clear();
  if (!state().run() || run().step_ms.size() < 2) return;
  const std::vector<double>& steps = run().step_ms;
  fastest_ms_ = std::ranges::min(steps);
  slowest_ms_ = std::ranges::max(steps);
  const double spread = slowest_ms_ - fastest_ms_;
  if (!std::isfinite(spread)) return;
  bins_.resize(std::clamp<size_t>(3 * std::sqrt(steps.size()), 8, 30));
  for (const double step : steps) {
    const double position =
        spread > 0 && step > fastest_ms_ ? (step - fastest_ms_) / spread : 0;
    ++bins_[std::min<size_t>(position * bins_.size(), bins_.size() - 1)];
  }
}

void StepHistogram::Paint(QPainter& painter) const {
  if (bins_.empty())
    return PaintEmptyState(painter, rect(), "A distribution needs two steps.");
  const double bottom = height() - fontMetrics().height() - 2;
  const double pitch = static_cast<double>(width()) / bins_.size();
  const int most = std::ranges::max(bins_);
  for (int i = 0; i < bins_.size(); ++i) {
    if (bins_[i] == 0) continue;
    const double length = std::max((bottom - 2) * bins_[i] / most, 2.0);
    painter.fillRect(QRectF(i * pitch, bottom - length, pitch - 1, length),
                     BarColor());
  }
  painter.setPen(Theme().border);
  painter.drawLine(QLineF(0, bottom, width(), bottom));
  painter.setPen(Theme().muted);
  painter.drawText(rect(), Qt::AlignBottom, ToQt(FormatMillis(fastest_ms_)));
  painter.drawText(rect(), Qt::AlignBottom | Qt::AlignRight,
                   ToQt(FormatMillis(slowest_ms_)));
}

QString StepHistogram::TipAt(QPoint point) const {
  if (bins_.empty() || !rect().contains(point)) return {};
  const size_t bin = point.x() * bins_.size() / width();
  const auto edge = [&](size_t index) {
    return ToQt(FormatMillis(fastest_ms_ + (slowest_ms_ - fastest_ms_) * index /
                                               bins_.size()));
  };
  return QString("From %1 to %2: %3")
      .arg(edge(bin), edge(bin + 1), QString::number(bins_[bin]));
}

void BarChart::SetBars(std::vector<Bar> bars, double longest) {
  bars_ = std::move(bars);
  longest_ = std::max(longest, 1e-9);
  setFixedHeight(RowRect(std::max<int>(bars_.size(), 1)).top());
  update();
}

QRect BarChart::RowRect(int row) const {
  const int row_height = fontMetrics().height() + 6;
  return {0, row * row_height, width(), row_height};
}

void BarChart::Paint(QPainter& painter) const {
  if (bars_.empty())
    return PaintEmptyState(painter, rect(), "No node ran in a traced step.");
  const int name_width =
      fontMetrics().horizontalAdvance("DepthwiseConv2dNative") + 8;
  const int figure_width = fontMetrics().horizontalAdvance("00.0 ms") + 12;
  const int room = width() - name_width - 2 * figure_width;
  for (int i = 0; i < bars_.size(); ++i) {
    const Bar& bar = bars_[i];
    const QRect row = RowRect(i);
    if (bar.selection != Selection() && bar.selection == state().selection())
      painter.fillRect(row, Theme().selection);
    const double length =
        std::max(room * std::min(bar.share / longest_, 1.0), 1.0);
    painter.fillRect(
        QRectF(name_width, row.top() + 4, length, row.height() - 8),
        CategoryColor(bar.category));
    painter.setPen(Theme().text);
    painter.drawText(
        row, Qt::AlignVCenter,
        fontMetrics().elidedText(bar.name, Qt::ElideMiddle, name_width - 4));
    painter.drawText(row.adjusted(0, 0, -figure_width, 0),
                     Qt::AlignRight | Qt::AlignVCenter,
                     ToQt(FormatMicros(bar.time_us)));
    painter.setPen(Theme().muted);
    painter.drawText(row, Qt::AlignRight | Qt::AlignVCenter,
                     ToQt(FormatShare(bar.share)));
  }
}

void BarChart::Press(QPoint point) {
  const int row = point.y() / RowRect(0).height();
  if (row < bars_.size() && bars_[row].selection != Selection())
    state().Select(bars_[row].selection);
}

}  // namespace stepscope::gui
