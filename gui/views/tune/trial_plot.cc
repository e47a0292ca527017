#include "gui/views/tune/trial_plot.h"

#include <QtGui/QHelpEvent>
#include <QtGui/QPainter>
#include <QtWidgets/QToolTip>
#include <cmath>

#include "gui/models/text.h"
#include "gui/views/widgets/theme.h"
#include "runtime/profile/tuning/tune_report.h"

namespace stepscope::gui {
namespace {

constexpr double kRadius = 4.5;
constexpr int kGridLines = 4;

}  // namespace

TrialPlot::TrialPlot(const TuningModel& model,
                     std::function<void(int)> on_click)
    : model_(model), on_click_(std::move(on_click)) {
  setObjectName("trial_plot");
  setAccessibleName("Trials by memory and speed");
  setBackgroundRole(QPalette::Base);
  setAutoFillBackground(true);
  setMinimumHeight(140);
  connect(&model, &TuningModel::Changed, this, &TrialPlot::Fit);
}

void TrialPlot::Mark(int trial) {
  marked_ = trial;
  update();
}

void TrialPlot::Fit() {
  plotted_.clear();
  QPolygonF points;
  for (int i = 0; i < model_.result().trials_size(); ++i) {
    const proto::TuneTrial& trial = model_.result().trials(i);
    if (trial.ms() <= 0) continue;
    plotted_.push_back(i);
    points.emplace_back(trial.memory_bytes(), std::log(trial.ms()));
  }
  range_ = points.boundingRect();
  const double across = 0.1 * range_.width() + 0.01 * range_.right() + 1;
  const double upwards = 0.1 * range_.height() + 0.02;
  range_.adjust(-std::min(across, range_.left()), -upwards, across, upwards);
  update();
}

QRectF TrialPlot::PlotRect() const {
  const int line = fontMetrics().height();
  return QRectF(rect()).adjusted(
      fontMetrics().horizontalAdvance("00.0 ms") + 24, line + 14, -36,
      -line - 10);
}

QPointF TrialPlot::PointAt(double bytes, double ms) const {
  const QRectF plot = PlotRect();
  return {plot.left() + plot.width() * (bytes - range_.left()) / range_.width(),
          plot.bottom() -
              plot.height() * (std::log(ms) - range_.top()) / range_.height()};
}

QPointF TrialPlot::PointOf(int trial) const {
  const proto::TuneTrial& figures = model_.result().trials(trial);
  return PointAt(static_cast<double>(figures.memory_bytes()), figures.ms());
}

int TrialPlot::TrialAt(QPointF point) const {
  int nearest = -1;
  double least = kRadius + 3;
  for (const int trial : plotted_) {
    const double distance = QLineF(PointOf(trial), point).length();
    if (distance > least) continue;
    least = distance;
    nearest = trial;
  }
  return nearest;
}

void TrialPlot::PaintAxes(QPainter& painter) const {
  const QRectF plot = PlotRect();
  const int line = fontMetrics().height();
  for (int i = 0; i <= kGridLines; ++i) {
    const double bytes = range_.left() + range_.width() * i / kGridLines;
    const double ms = std::exp(range_.top() + range_.height() * i / kGridLines);
    const QPointF at = PointAt(bytes, ms);
    painter.setPen(Faded(Theme().muted));
    painter.drawLine(QLineF(at.x(), plot.top(), at.x(), plot.bottom()));
    painter.drawLine(QLineF(plot.left(), at.y(), plot.right(), at.y()));
    painter.setPen(Theme().muted);
    painter.drawText(QRectF(at.x() - 50, plot.bottom() + 5, 100, line),
                     Qt::AlignHCenter, BytesText(bytes));
    painter.drawText(QRectF(0, at.y() - line / 2.0, plot.left() - 8, line),
                     Qt::AlignRight, ToQt(AgainstStart(model_.result(), ms)));
  }
  painter.drawText(rect().adjusted(0, 4, -10, 0), Qt::AlignTop | Qt::AlignRight,
                   "Time against the start; lower left is better");
  QPointF at(plot.left(), 4 + line / 2.0);
  for (const auto& [color, label] :
       {std::pair(Theme().warning, "Start"), std::pair(Theme().good, "Best"),
        std::pair(Theme().accent, "Pareto front")})
    at.setX(PaintLegendEntry(painter, at, color, label));
}

void TrialPlot::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  if (plotted_.empty()) {
    return PaintEmptyState(painter, rect(),
                           "Trials appear here by their memory and speed.");
  }
  PaintAxes(painter);
  painter.setRenderHint(QPainter::Antialiasing);
  QPolygonF front;
  for (const int trial : model_.front()) {
    if (!front.isEmpty()) front.append({PointOf(trial).x(), front.last().y()});
    front.append(PointOf(trial));
  }
  painter.setPen(QPen(Theme().accent, 1.5));
  painter.drawPolyline(front);
  const auto dot = [&](int trial, const QColor& color) {
    painter.setBrush(color);
    painter.setPen(trial == marked_ ? QPen(Theme().text, 2)
                                    : QPen(Theme().base));
    painter.drawEllipse(PointOf(trial), kRadius, kRadius);
  };
  for (const int trial : plotted_)
    dot(trial, Mix(Theme().muted, Theme().base, 0.4));
  for (const int trial : model_.front()) dot(trial, Theme().accent);
  dot(0, Theme().warning);
  if (model_.result().best() != 0) dot(model_.result().best(), Theme().good);
}

bool TrialPlot::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto& help = static_cast<const QHelpEvent&>(*event);
  const int trial = TrialAt(help.pos());
  QToolTip::showText(
      help.globalPos(),
      trial < 0
          ? QString()
          : PlainToolTip((QStringList{QString("Trial %1").arg(trial)} +
                          ToQtList(model_.result().trials(trial).changes()))
                             .join('\n')),
      this);
  return true;
}

void TrialPlot::mousePressEvent(QMouseEvent* event) {
  if (const int trial = TrialAt(event->position()); trial >= 0)
    on_click_(trial);
}

}  // namespace stepscope::gui
