#include "gui/views/ops/roofline_chart.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "gui/views/widgets/theme.h"
#include "runtime/profile/report/units.h"

namespace stepscope::gui {
namespace {

// Only the costliest nodes are plotted. The rest take too little time to
// matter.
constexpr size_t kMaxPoints = 1000;

double Radius(const Cost& cost) { return 2.5 + 14 * std::sqrt(cost.share); }

QString PowerOfTen(int power) { return QString::number(std::pow(10.0, power)); }

}  // namespace

RooflineChart::RooflineChart(ViewState& state) : Chart(state, "Roofline") {
  setObjectName("roofline");
  setMinimumHeight(120);
  connect(&state, &ViewState::RunChanged, this, &RooflineChart::ChooseNodes);
}

void RooflineChart::ChooseNodes() {
  nodes_.clear();
  roofs_.clear();
  if (!state().run()) return;
  QPolygonF logs;
  for (const int node : run().nodes_by_cost) {
    const Cost& cost = run().nodes[node].cost;
    if (cost.flops <= 0 || cost.bytes <= 0 || cost.time_us <= 0) continue;
    nodes_.push_back(node);
    logs.emplace_back(std::log10(cost.flops / cost.bytes),
                      std::log10(cost.gflops_per_second()));
    const Roof& roof = run().RoofOf(run().nodes[node]);
    if (roof.is_known() && std::ranges::count(roofs_, &roof) == 0)
      roofs_.push_back(&roof);
    if (nodes_.size() == kMaxPoints) break;
  }
  for (const Roof* roof : roofs_) {
    logs.emplace_back(
        std::log10(roof->flops_per_second / roof->bytes_per_second),
        std::log10(roof->flops_per_second / 1e9));
  }
  decades_ = logs.boundingRect().adjusted(-0.1, -0.1, 0.3, 0.2).toAlignedRect();
}

QRectF RooflineChart::PlotRect() const {
  const int line = fontMetrics().height();
  return QRectF(rect()).adjusted(fontMetrics().horizontalAdvance("0.0001") + 16,
                                 line + 8, -20, -line - 8);
}

QPointF RooflineChart::PointAt(double flops_per_byte, double gflops) const {
  const QRectF plot = PlotRect();
  return {plot.left() + plot.width() *
                            (std::log10(flops_per_byte) - decades_.left()) /
                            decades_.width(),
          plot.bottom() - plot.height() *
                              (std::log10(gflops) - decades_.top()) /
                              decades_.height()};
}

QPointF RooflineChart::PointOf(int node) const {
  const Cost& cost = run().nodes[node].cost;
  return PointAt(cost.flops / cost.bytes, cost.gflops_per_second());
}

// The smallest dots are on top.
int RooflineChart::NodeAt(QPoint point) const {
  for (const int node : nodes_ | std::views::reverse) {
    if (QLineF(PointOf(node), point).length() <=
        Radius(run().nodes[node].cost) + 1)
      return node;
  }
  return -1;
}

void RooflineChart::PaintAxes(QPainter& painter) const {
  const QRectF plot = PlotRect();
  const int line = fontMetrics().height();
  const auto tick = [&](QLineF grid, const QRectF& area, int alignment,
                        int power) {
    painter.setPen(Faded(Theme().muted));
    painter.drawLine(grid);
    painter.setPen(Theme().muted);
    painter.drawText(area, alignment, PowerOfTen(power));
  };
  for (int power = qRound(decades_.left()); power < decades_.right(); ++power) {
    const double x = PointAt(std::pow(10.0, power), 1).x();
    tick({x, plot.top(), x, plot.bottom()},
         QRectF(x - 30, plot.bottom() + 3, 60, line), Qt::AlignHCenter, power);
  }
  for (int power = qRound(decades_.top()); power <= decades_.bottom();
       ++power) {
    const double y = PointAt(1, std::pow(10.0, power)).y();
    tick({plot.left(), y, plot.right(), y},
         QRectF(0, y - line / 2.0, plot.left() - 6, line), Qt::AlignRight,
         power);
  }
  painter.drawText(rect().adjusted(10, 0, 0, 0), Qt::AlignTop, "GFLOP/s");
  painter.drawText(rect().adjusted(0, 0, -8, -5),
                   Qt::AlignBottom | Qt::AlignRight, "FLOP/byte");
}

void RooflineChart::PaintRoofs(QPainter& painter) const {
  QStringList captions;
  const double least = std::pow(10.0, decades_.left());
  painter.save();
  painter.setClipRect(PlotRect());
  for (const Roof* roof : roofs_) {
    const double gflops = roof->flops_per_second / 1e9;
    const double gigabytes = roof->bytes_per_second / 1e9;
    const QPointF end = PointAt(std::pow(10.0, decades_.right()), gflops);
    const double cached = roof->cached_bytes_per_second / 1e9;
    const auto draw = [&](double rate, Qt::PenStyle style) {
      painter.setPen(QPen(Theme().text, 1.5, style));
      painter.drawPolyline(QPolygonF(
          {PointAt(least, least * rate), PointAt(gflops / rate, gflops), end}));
    };
    if (cached > 0) draw(cached, Qt::SolidLine);
    draw(gigabytes, cached > 0 ? Qt::DashLine : Qt::SolidLine);
    painter.drawText(QRectF(end - QPointF(104, -2), QSizeF(100, 100)),
                     Qt::AlignTop | Qt::AlignRight, roof->device_type);
    captions.append(QString("%1 %2 GFLOP/s, %3 GB/s")
                        .arg(roof->device_type)
                        .arg(gflops, 0, 'f', 0)
                        .arg(gigabytes, 0, 'f', 1));
    if (cached > 0)
      captions.back() +=
          QString(" (dashed), %1 in cache").arg(cached, 0, 'f', 0);
  }
  painter.restore();
  if (captions.isEmpty()) return;
  painter.setPen(Theme().text);
  painter.drawText(rect().adjusted(0, 0, -20, 0), Qt::AlignTop | Qt::AlignRight,
                   "Measured peaks: " + captions.join("; "));
}

void RooflineChart::Paint(QPainter& painter) const {
  if (nodes_.empty()) {
    return PaintEmptyState(painter, rect(),
                           "No node has a count of its arithmetic. Only "
                           "Stepscope's own runtime records one.");
  }
  PaintAxes(painter);
  painter.setRenderHint(QPainter::Antialiasing);
  PaintRoofs(painter);
  for (const int index : nodes_) {
    const NodeProfile& node = run().nodes[index];
    const QColor color = CategoryColor(node.op_type);
    painter.setBrush(state().Matches(index) ? color : Faded(color));
    painter.setPen(state().IsSelected(index) ? QPen(Theme().text, 2)
                                             : QPen(Theme().base));
    painter.drawEllipse(PointOf(index), Radius(node.cost), Radius(node.cost));
  }
}

QString RooflineChart::TipAt(QPoint point) const {
  const int index = NodeAt(point);
  if (index < 0) return "A dot's area grows with the node's time";
  const NodeProfile& node = run().nodes[index];
  return node.name + '\n' + node.op + ", " +
         ToQt(FormatMicros(node.cost.time_us)) +
         QString("\n%1 GFLOP/s at %2 FLOP/byte")
             .arg(node.cost.gflops_per_second(), 0, 'f', 2)
             .arg(node.cost.flops / node.cost.bytes, 0, 'f', 2) +
         (node.cost.rated_us > 0
              ? '\n' + ToQt(FormatShare(node.cost.share_of_peak())) +
                    " of the GPU's peak"
              : QString());
}

void RooflineChart::Press(QPoint point) {
  const int node = NodeAt(point);
  state().Select({.node = node < 0 ? QString() : run().nodes[node].name});
}

}  // namespace stepscope::gui
