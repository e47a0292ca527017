#include "gui/views/graph/graph_painter.h"

#include <QtGui/QPainterPath>
#include <algorithm>
#include <cmath>
#include <optional>

#include "gui/models/text.h"
#include "gui/views/widgets/theme.h"
#include "runtime/profile/report/units.h"

namespace stepscope::gui {
namespace {

// Below these scales, boxes and edges have no text.
constexpr double kMinTextScale = 0.35;
constexpr double kMinLabelScale = 0.7;

class Painter {
 public:
  Painter(QPainter& painter, const GraphScene& scene)
      : painter_(painter),
        scene_(scene),
        graph_(scene.graph),
        visible_(scene.transform.inverted().mapRect(QRectF(scene.area))) {
    for (const GraphLayout::Box& box : scene.layout.boxes) {
      if (box.unfolded) continue;
      largest_ = std::max(largest_, Amount(box.item));
      if (box.rect.intersects(visible_)) taken_.push_back(box.rect);
    }
    for (const GraphLayout::Edge& edge : scene.layout.edges) {
      heaviest_ = std::max(heaviest_, edge.bytes);
      has_crossing_ |= edge.crosses_devices;
    }
  }

  void PaintAll() {
    painter_.save();
    painter_.setRenderHint(QPainter::Antialiasing);
    painter_.setTransform(scene_.transform, true);
    for (const GraphLayout::Box& box : scene_.layout.boxes) {
      if (box.unfolded && box.rect.intersects(visible_)) PaintFrame(box);
    }
    for (const GraphLayout::Edge& edge : scene_.layout.edges) PaintEdge(edge);
    for (const GraphLayout::Box& box : scene_.layout.boxes) {
      if (!box.unfolded && box.rect.intersects(visible_)) PaintBox(box);
    }
    painter_.restore();
    PaintLegend();
  }

 private:
  double scale() const { return scene_.transform.m11(); }
  bool by_memory() const { return scene_.coloring == GraphColoring::kByMemory; }

  double Amount(int item) const {
    return by_memory() ? graph_.totals[item].output_bytes
                       : graph_.totals[item].time_us;
  }
  QString AmountText(double amount) const {
    return by_memory() ? BytesText(amount) : ToQt(FormatMicros(amount));
  }

  QColor Fill(int item) const {
    const NodeGraph::Totals& totals = graph_.totals[item];
    if (scene_.coloring == GraphColoring::kByDevice)
      return totals.device == NodeGraph::kNoDevice
                 ? Theme().panel
                 : CategoryColor(totals.device);
    if (!totals.ran && Amount(item) <= 0) return Theme().panel;
    return CostColor(largest_ > 0 ? Amount(item) / largest_ : 0);
  }

  bool IsSelected(int item) const {
    const ScopeTree::Item& found = graph_.scopes[item];
    return item == scene_.selected_item ||
           (!found.is_scope() &&
            graph_.nodes[found.node].op == scene_.state.selection().op_type);
  }

  QPen Border(const GraphLayout::Box& box, const QColor& color) const {
    QPen pen = IsSelected(box.item) ? QPen(Theme().accent, 3) : QPen(color, 1);
    if (box.cut) pen.setStyle(Qt::DashLine);
    pen.setCosmetic(true);
    return pen;
  }

  QString Title(int item) const {
    const ScopeTree::Item& found = graph_.scopes[item];
    const NodeGraph::Totals& totals = graph_.totals[item];
    const QString what = found.is_scope()
                             ? QString("%1 nodes").arg(totals.nodes)
                             : graph_.nodes[found.node].op;
    return totals.ran || Amount(item) > 0
               ? what + "  ·  " + AmountText(Amount(item))
               : what;
  }

  void PaintFrame(const GraphLayout::Box& box) {
    const int depth = graph_.scopes[box.item].depth;
    painter_.setPen(Border(box, Mix(Theme().border, Theme().muted, 0.3)));
    painter_.setBrush(depth % 2 == 1 ? Theme().panel : Theme().base);
    painter_.drawRoundedRect(box.rect, 8, 8);
    if (scale() < kMinTextScale) return;
    // The title stays in view while any of its strip is.
    QRectF title(box.rect.topLeft(),
                 QSizeF(box.rect.width(), kScopeTitleHeight));
    title.setLeft(std::max(title.left(), visible_.left()));
    title.adjust(10, 0, -10, 0);
    painter_.setPen(Theme().text);
    painter_.drawText(
        title, Qt::AlignVCenter | Qt::TextSingleLine,
        painter_.fontMetrics().elidedText(
            "− " + graph_.scopes[box.item].label + "  ·  " + Title(box.item),
            Qt::ElideRight, qRound(title.width())));
  }

  void PaintBox(const GraphLayout::Box& box) {
    const ScopeTree::Item& item = graph_.scopes[box.item];
    const bool matches = scene_.matches[box.item];
    const QColor fill = matches ? Fill(box.item) : Faded(Fill(box.item));
    painter_.setPen(
        Border(box, Mix(fill, Theme().text, matches ? 0.35 : 0.12)));
    painter_.setBrush(fill);
    // A folded scope looks like a pile.
    if (item.is_scope())
      painter_.drawRoundedRect(box.rect.translated(3, 3), 5, 5);
    painter_.drawRoundedRect(box.rect, 5, 5);
    if (scale() < kMinTextScale) return;
    const QColor ink = Mix(TextColorOn(fill), fill, matches ? 0 : 0.6);
    painter_.setPen(ink);
    PaintCaption(painter_, box.rect.adjusted(8, 0, -8, 0),
                 item.is_scope() ? "+ " + Title(box.item) : Title(box.item),
                 item.label, ink);
  }

  void PaintEdge(const GraphLayout::Edge& edge) {
    const std::vector<QPointF>& curve = edge.route.curve;
    QPainterPath path(curve.front());
    for (size_t i = 1; i + 2 < curve.size(); i += 3)
      path.cubicTo(curve[i], curve[i + 1], curve[i + 2]);
    if (!path.controlPointRect()
             .adjusted(-160, -10, 160, 10)
             .intersects(visible_))
      return;
    const bool selected = IsSelected(edge.from) || IsSelected(edge.to);
    const QColor color = edge.crosses_devices ? Theme().error
                         : selected ? Theme().accent
                                    : Mix(Theme().muted, Theme().base, 0.35);
    const double weight = heaviest_ > 0 ? std::sqrt(edge.bytes / heaviest_) : 0;
    QPen pen(color, std::max((1 + 3.5 * weight) * std::min(scale(), 1.0), 1.0));
    pen.setCapStyle(Qt::FlatCap);
    pen.setCosmetic(true);
    if (edge.tensors == 0) pen.setStyle(Qt::DotLine);
    // The edge is dashed too, so that it does not depend on colour alone.
    if (edge.crosses_devices) pen.setDashPattern({3, 1});
    painter_.strokePath(path, pen);

    const QPointF base = curve.back();
    const QPointF tip = edge.route.tip;
    const QPointF side =
        QPointF(tip.y() - base.y(), base.x() - tip.x()) * (0.5 + 0.3 * weight);
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(color);
    painter_.drawPolygon(QPolygonF({tip, base + side, base - side}));
    if (scale() >= kMinLabelScale)
      PaintEdgeLabel(edge, path.pointAtPercent(0.5), selected);
  }

  void PaintEdgeLabel(const GraphLayout::Edge& edge, QPointF middle,
                      bool selected) {
    const QString text = edge.tensors > 1
                             ? QString("%1 tensors").arg(edge.tensors)
                             : edge.shape.mid(edge.shape.indexOf('['));
    if (text.isEmpty()) return;
    const QFontMetrics metrics = painter_.fontMetrics();
    const std::optional<QRectF> area = PlaceEdgeLabel(
        middle, QSizeF(metrics.horizontalAdvance(text) + 2, metrics.height()),
        taken_);
    if (!area) return;
    taken_.push_back(*area);
    painter_.setPen(selected ? Theme().accent : Theme().muted);
    painter_.drawText(*area, Qt::TextSingleLine, text);
  }

  void PaintLegend() {
    QRect strip = scene_.area;
    strip.setTop(strip.bottom() + 1 - kGraphLegendHeight);
    painter_.fillRect(strip, Theme().panel);
    const QFontMetrics metrics = painter_.fontMetrics();
    if (has_crossing_) {
      const QString label = "between devices";
      strip.setRight(strip.right() - metrics.horizontalAdvance(label) - 26);
      PaintLegendEntry(painter_, QPointF(strip.right(), strip.center().y() + 1),
                       Theme().error, label);
    }
    if (scene_.coloring == GraphColoring::kByDevice)
      return PaintCategoryLegend(painter_, strip, graph_.run->devices);
    const QString start =
        by_memory() ? "Size of outputs   0" : "Time per step   0";
    const QRectF ramp(metrics.horizontalAdvance(start) + 16,
                      strip.center().y() - 4, 120, 10);
    QLinearGradient gradient(ramp.topLeft(), ramp.topRight());
    for (const double stop : {0.0, 0.5, 1.0})
      gradient.setColorAt(stop, CostColor(stop));
    painter_.fillRect(ramp, gradient);
    painter_.setPen(Theme().muted);
    painter_.drawText(strip.adjusted(10, 0, 0, 0), Qt::AlignVCenter, start);
    painter_.drawText(strip.adjusted(qRound(ramp.right()) + 6, 0, 0, 0),
                      Qt::AlignVCenter, AmountText(largest_));
  }

  QPainter& painter_;
  const GraphScene& scene_;
  const NodeGraph& graph_;
  const QRectF visible_;
  double largest_ = 0;
  double heaviest_ = 0;
  bool has_crossing_ = false;
  // The boxes in view, and the labels so far.
  std::vector<QRectF> taken_;
};

}  // namespace

void PaintGraph(QPainter& painter, const GraphScene& scene) {
  Painter(painter, scene).PaintAll();
}

}  // namespace stepscope::gui
