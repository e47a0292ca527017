#include "gui/views/overview_charts.h"

#include <QtGui/QMouseEvent>
#include <QtGui/QPainter>
#include <algorithm>

#include "gui/models/text.h"
#include "gui/views/theme.h"
#include "runtime/profile/units.h"

namespace stepscope::gui {
namespace {

constexpr size_t kMaxBars = 200;

}  // namespace

StepChart::StepChart(const ViewState& state) : state_(state) {
  setAccessibleName("Step times");
  setFixedHeight(84);
  connect(&state, &ViewState::RunChanged, this, &StepChart::ShowRun);
}

void StepChart::ShowRun() {
  const std::vector<double>& steps = state_.run()->step_ms;
  bars_.assign(std::min(steps.size(), kMaxBars), 0);
  for (size_t i = 0; i < steps.size(); ++i) {
    double& bar = bars_[i * bars_.size() / steps.size()];
    bar = std::max(bar, steps[i]);
  }
  update();
}

void StepChart::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const double slowest = bars_.empty() ? 0 : std::ranges::max(bars_);
  if (slowest <= 0)
    return PaintEmptyState(painter, rect(), "No step was timed.");
  const int axis_width = fontMetrics().horizontalAdvance("00.0 ms") + 8;
  const QRectF plot = QRectF(rect()).adjusted(axis_width, 2, 0, -1);
  painter.setPen(kMutedColor);
  const QRect axis(0, 0, axis_width - 6, height());
  painter.drawText(axis, Qt::AlignRight | Qt::AlignTop,
                   ToQt(FormatMillis(slowest)));
  painter.drawText(axis, Qt::AlignRight | Qt::AlignBottom, "0");

  const auto y_at = [&](double milliseconds) {
    return plot.bottom() - plot.height() * milliseconds / slowest;
  };
  const double pitch = std::min(plot.width() / bars_.size(), 40.0);
  for (int i = 0; i < bars_.size(); ++i) {
    const QPointF top_left(plot.left() + i * pitch, y_at(bars_[i]));
    const double right = top_left.x() + pitch - (pitch > 4 ? 2 : 0);
    painter.fillRect(QRectF(top_left, QPointF(right, plot.bottom())),
                     QColor(0xa9c8e8));
  }
  const double median = y_at(state_.run()->median_step_ms);
  painter.setPen(QPen(kAccentColor, 1, Qt::DashLine));
  painter.drawLine(QLineF(plot.left(), median, plot.right(), median));
}

OpTypeChart::OpTypeChart(ViewState& state) : state_(state) {
  setAccessibleName("Time by op type");
  connect(&state, &ViewState::SelectionChanged, this, [this] { update(); });
  connect(&state, &ViewState::RunChanged, this, [this] {
    setFixedHeight(std::max(RowCount(), 1) * RowHeight());
    update();
  });
}

int OpTypeChart::RowCount() const {
  if (!state_.run()) return 0;
  return std::min<int>(state_.run()->op_types.size(), kCategoryColors);
}

void OpTypeChart::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  if (RowCount() == 0) {
    return PaintEmptyState(painter, rect(), "No node ran in a traced step.");
  }
  const std::vector<OpTypeProfile>& op_types = state_.run()->op_types;
  const int name_width =
      fontMetrics().horizontalAdvance("DepthwiseConv2dNative") + 8;
  const int figure_width = fontMetrics().horizontalAdvance("00.0 ms") + 12;
  const int longest = width() - name_width - 2 * figure_width;
  for (int i = 0; i < RowCount(); ++i) {
    const OpTypeProfile& op_type = op_types[i];
    const QRect row(0, i * RowHeight(), width(), RowHeight());
    if (state_.selection().op_type == op_type.op) {
      painter.fillRect(row, kSelectionColor);
    }
    const double length =
        longest * op_type.cost.share / std::max(op_types[0].cost.share, 1e-9);
    painter.fillRect(QRectF(name_width, row.top() + 4, std::max(length, 1.0),
                            row.height() - 8),
                     CategoryColor(i));
    painter.setPen(kTextColor);
    painter.drawText(
        row, Qt::AlignVCenter,
        fontMetrics().elidedText(op_type.op, Qt::ElideRight, name_width - 4));
    painter.drawText(row.adjusted(0, 0, -figure_width, 0),
                     Qt::AlignRight | Qt::AlignVCenter,
                     ToQt(FormatMicros(op_type.cost.time_us)));
    painter.setPen(kMutedColor);
    painter.drawText(row, Qt::AlignRight | Qt::AlignVCenter,
                     ToQt(FormatShare(op_type.cost.share)));
  }
}

void OpTypeChart::mousePressEvent(QMouseEvent* event) {
  const int row = event->pos().y() / RowHeight();
  if (row < RowCount()) {
    state_.Select({.op_type = state_.run()->op_types[row].op});
  }
}

}  // namespace stepscope::gui
