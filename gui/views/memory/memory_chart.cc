#include "gui/views/memory/memory_chart.h"

#include <algorithm>
#include <utility>

#include "gui/views/widgets/theme.h"

namespace stepscope::gui {
namespace {

QString Describe(MemorySample sample) {
  return ToQt(FormatBytes(sample.bytes) + " at " + FormatNanos(sample.time_ns));
}

QColor WeightColor(bool is_packed) {
  return Mix(Theme().muted, Theme().base, is_packed ? 0.15 : 0.55);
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
                         line + 12, -14, -2 * line - 14);
}

double MemoryChart::Duration() const {
  return std::max<double>(state().step().range.duration_ns(), 1);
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

double MemoryChart::YAt(double bytes) const {
  const QRect plot = PlotRect();
  return plot.bottom() + 1 -
         plot.height() * bytes / std::max<double>(curve_->use().peak.bytes, 1);
}

const MemoryBlock* MemoryChart::BlockAt(QPoint point) const {
  if (curve_ == nullptr || !PlotRect().contains(point)) return nullptr;
  double bytes = 0;
  for (const MemoryBlock* block :
       curve_->lifetimes().At(SampleAt(point.x()).time_ns)) {
    bytes += static_cast<double>(block->bytes);
    if (YAt(bytes) <= point.y()) return block;
  }
  return nullptr;
}

QColor MemoryChart::ColorOf(const MemoryBlock& block) const {
  const NodeProfile& node = run().nodes[block.node];
  const QColor color = node.ran()
                           ? CategoryColor(node.op_type)
                           : WeightColor(block.port == MemoryBlock::kPacked);
  if (state().IsSelected(block.node)) return Mix(color, Theme().text, 0.55);
  return state().Matches(block.node) ? color : Faded(color);
}

void MemoryChart::PaintBands(QPainter& painter) const {
  const QRect plot = PlotRect();
  std::vector<const MemoryBlock*> shown;
  int left = plot.left();
  // Neighbouring columns with the same blocks are painted at once.
  for (int x = left; x <= plot.right() + 1; ++x) {
    std::vector<const MemoryBlock*> alive;
    if (x <= plot.right()) {
      const MemorySample most = SampleAt(x);
      // What the bands leave uncovered is the smaller tensors.
      const int top = qRound(YAt(static_cast<double>(most.bytes)));
      painter.fillRect(x, top, 1, plot.bottom() + 1 - top,
                       Faded(Theme().muted));
      alive = curve_->lifetimes().At(most.time_ns);
    }
    if (alive == shown) continue;
    double bytes = 0;
    for (const MemoryBlock* block : shown) {
      const int bottom = qRound(YAt(bytes));
      bytes += static_cast<double>(block->bytes);
      const int top = qRound(YAt(bytes));
      painter.fillRect(left, top, x - left, bottom - top, ColorOf(*block));
      if (bottom - top > 3)
        painter.fillRect(left, top, x - left, 1, Theme().base);
    }
    shown = std::move(alive);
    left = x;
  }
}

void MemoryChart::Paint(QPainter& painter) const {
  if (curve_ == nullptr) {
    return PaintEmptyState(painter, rect(),
                           state().memory() == nullptr
                               ? "Working it out…"
                               : "This trace has no tensor sizes. Run with "
                                 "trace_level FULL_TRACE.");
  }
  const QRect plot = PlotRect();
  PaintBands(painter);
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
  QPointF legend(plot.left(), height() - fontMetrics().height() / 2.0 - 4);
  legend.setX(PaintLegendEntry(painter, legend, WeightColor(false),
                               "weights and feeds"));
  legend.setX(
      PaintLegendEntry(painter, legend, WeightColor(true), "packed weights"));
  painter.drawText(QRectF(legend.x(), legend.y() - 15, width(), 30),
                   Qt::AlignVCenter,
                   "Other tensors have the colour of their op.");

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
  if (curve_ == nullptr) return {};
  QString all = "In all, " + Describe(SampleAt(point.x()));
  const MemoryBlock* block = BlockAt(point);
  if (block == nullptr) return all;
  return (block->port == MemoryBlock::kPacked ? "A packed copy of " : "") +
         run().nodes[block->node].name + '\n' + BytesText(block->bytes) +
         ", alive for " + ToQt(FormatNanos(block->end_ns - block->begin_ns)) +
         '\n' + all;
}

void MemoryChart::Press(QPoint point) {
  if (curve_ == nullptr) return;
  on_pick_(SampleAt(point.x()).time_ns);
  if (const MemoryBlock* block = BlockAt(point))
    state().Select({.node = run().nodes[block->node].name});
}

}  // namespace stepscope::gui
