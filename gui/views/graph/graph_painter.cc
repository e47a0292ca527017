#include "gui/views/graph/graph_painter.h"

#include <QtGui/QPainterPath>
#include <algorithm>
#include <cmath>
#include <optional>

#include "gui/models/text.h"
#include "gui/views/graph/graph_labels.h"
#include "gui/views/widgets/theme.h"
#include "runtime/profile/report/units.h"

namespace stepscope::gui {
namespace {

// Below this scale, text that shrinks with the graph would be too small to
// read.
constexpr double kMinTextScale = 0.72;

class Painter {
 public:
  Painter(QPainter& painter, const GraphScene& scene)
      : painter_(painter),
        scene_(scene),
        graph_(scene.graph),
        visible_(scene.transform.inverted().mapRect(QRectF(scene.area))) {
    for (const GraphLayout::Box& box : scene.layout.boxes) {
      if (box.unfolded) continue;
      largest_ = std::max(largest_, std::abs(scene.Amount(box.item)));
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
    if (scale() < kMinTextScale) PaintLabels();
    PaintLegend();
  }

  void PaintMinimap(const QTransform& to_map) {
    const QRectF map = to_map.mapRect(scene_.layout.bounds);
    const QRectF frame = map.adjusted(-4, -4, 4, 4);
    painter_.setPen(Theme().border);
    painter_.setBrush(Theme().base);
    painter_.drawRect(frame);
    for (const GraphLayout::Box& box : scene_.layout.boxes) {
      QRectF rect = to_map.mapRect(box.rect);
      rect.setSize(rect.size().expandedTo({1, 1}));
      painter_.fillRect(rect, box.unfolded ? Theme().panel
                              : scene_.IsSelected(box.item)
                                  ? Theme().accent
                                  : Mix(Fill(box.item), Theme().muted, 0.35));
    }
    painter_.setPen(Theme().accent);
    painter_.setBrush(Qt::NoBrush);
    painter_.drawRect(to_map.mapRect(visible_) & frame);
  }

 private:
  double scale() const { return scene_.transform.m11(); }

  QColor Fill(int item) const {
    const NodeGraph::Totals& totals = graph_.totals[item];
    if (totals.unsupported_nodes > 0 && !totals.ran)
      return Mix(Theme().error, Theme().base, 0.75);
    if (graph_.run->nodes.empty()) {
      // Before a run, nodes of one op share a tint.
      if (graph_.scopes[item].is_scope()) return Theme().panel;
      const size_t hash = qHash(scene_.Kind(item), /*seed=*/0);
      return Mix(CategoryColor(static_cast<int>(hash % 5)), Theme().base, 0.72);
    }
    if (scene_.coloring == GraphColoring::kByDevice)
      return totals.device == NodeGraph::kNoDevice
                 ? Theme().panel
                 : CategoryColor(totals.device);
    const double fraction = largest_ > 0 ? scene_.Amount(item) / largest_ : 0;
    if (scene_.coloring == GraphColoring::kByChange)
      return ChangeColor(fraction);
    return !totals.ran && fraction <= 0 ? Theme().panel : CostColor(fraction);
  }

  QPen Border(const GraphLayout::Box& box, const QColor& color) const {
    const NodeGraph::Totals& totals = graph_.totals[box.item];
    QPen pen(color, 1);
    if (scene_.IsSelected(box.item)) {
      pen = QPen(Theme().accent, 3);
    } else if (!box.unfolded && totals.unsupported_nodes > 0) {
      pen = QPen(Theme().error, 2);
    } else if (!box.unfolded && totals.is_critical) {
      pen = QPen(Theme().text, 2);
    }
    if (box.cut) pen.setStyle(Qt::DashLine);
    pen.setCosmetic(true);
    return pen;
  }

  // The figure is never shortened.
  void PaintTitle(QRectF line, const QString& title, const QString& figure) {
    const QFontMetrics metrics = painter_.fontMetrics();
    painter_.drawText(line, Qt::AlignRight | Qt::AlignVCenter, figure);
    if (!figure.isEmpty())
      line.adjust(0, 0, -metrics.horizontalAdvance(figure) - 8, 0);
    painter_.drawText(
        line, Qt::AlignVCenter | Qt::TextSingleLine,
        metrics.elidedText(title, Qt::ElideMiddle, qRound(line.width())));
  }

  void PaintFrame(const GraphLayout::Box& box) {
    const ScopeTree::Item& item = graph_.scopes[box.item];
    painter_.setPen(Border(box, Mix(Theme().border, Theme().muted, 0.3)));
    painter_.setBrush(item.depth % 2 == 1
                          ? Mix(Theme().panel, Theme().base, 0.4)
                          : Theme().base);
    painter_.drawRoundedRect(box.rect, 8, 8);
    if (scale() < kMinTextScale) return;
    // The title stays in view while any of its strip is.
    const QRectF strip = QRectF(box.rect.topLeft(),
                                QSizeF(box.rect.width(), kScopeTitleHeight)) &
                         visible_.adjusted(0, -kScopeTitleHeight, 0, 0);
    if (strip.width() < 60) return;
    taken_.emplace_back(
        strip.topLeft(),
        QSizeF(painter_.fontMetrics().horizontalAdvance(item.label) + 26,
               kScopeTitleHeight - 4));
    painter_.setPen(Theme().text);
    PaintTitle(strip.adjusted(10, 0, -10, 0),
               "− " + (item.repeats > 0 ? scene_.Kind(box.item) : item.label),
               scene_.Figure(box.item));
  }

  void PaintBox(const GraphLayout::Box& box) {
    const ScopeTree::Item& item = graph_.scopes[box.item];
    const NodeGraph::Totals& totals = graph_.totals[box.item];
    const bool matches = scene_.matches[box.item];
    const QColor fill = matches ? Fill(box.item) : Faded(Fill(box.item));
    painter_.setPen(
        Border(box, Mix(fill, Theme().text, matches ? 0.35 : 0.12)));
    painter_.setBrush(fill);
    // A folded scope looks like a pile.
    for (int shift = item.repeats > 0  ? 6
                     : item.is_scope() ? 3
                                       : 0;
         shift >= 0; shift -= 3)
      painter_.drawRoundedRect(box.rect.translated(shift, shift), 5, 5);
    const QColor ink = Mix(TextColorOn(fill), fill, matches ? 0 : 0.6);
    const QRectF inside = box.rect.adjusted(8, 3, -8, -5);
    const bool shows_costs = graph_.kind == GraphKind::kCost;
    if (shows_costs && totals.has_ideal_time && totals.time_us > 0) {
      QRectF bar(inside.left(), inside.bottom() - 1, inside.width(), 3);
      painter_.fillRect(bar, Mix(ink, fill, 0.75));
      bar.setWidth(bar.width() * totals.ideal_us / totals.time_us);
      painter_.fillRect(bar, ink);
    }
    if (scale() < kMinTextScale) return;
    const QFontMetrics metrics = painter_.fontMetrics();
    // The first level of a label is what tells it from its neighbours.
    const QString first = item.repeats > 0 ? item.label.section(" … ", 0, 0)
                                           : item.label.section('/', 0, 0);
    QStringList lines = {FirstThatFits(
        metrics, {item.label, first == item.label ? first : first + " …"},
        qRound(inside.width()))};
    if (shows_costs) lines += CostLines(totals);
    lines.resize(std::clamp<qsizetype>(
        static_cast<int>(inside.height() / metrics.height()) - 1, 1,
        lines.size()));
    QRectF line(
        inside.left(),
        inside.center().y() - (lines.size() + 1) * metrics.height() / 2.0,
        inside.width(), metrics.height());
    painter_.setPen(ink);
    PaintTitle(line, (item.is_scope() ? "+ " : "") + scene_.Kind(box.item),
               scene_.Figure(box.item));
    for (const QString& text : lines) {
      line.translate(0, line.height());
      PaintTitle(line, text, {});
    }
  }

  void PaintLabels() {
    QColor paper = Theme().base;
    paper.setAlpha(205);
    for (const auto& [item, text, rect] :
         PlaceGraphLabels(scene_, painter_.fontMetrics())) {
      painter_.fillRect(rect, paper);
      painter_.setPen(scene_.IsSelected(item) ? Theme().accent
                      : graph_.totals[item].unsupported_nodes > 0
                          ? Theme().error
                      : scene_.matches[item] ? Theme().text
                                             : Theme().muted);
      painter_.drawText(rect, Qt::AlignCenter | Qt::TextSingleLine, text);
    }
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
    const bool selected =
        scene_.IsSelected(edge.from) || scene_.IsSelected(edge.to);
    const QColor color = edge.crosses_devices ? Theme().error
                         : selected           ? Theme().accent
                         : edge.is_critical
                             ? Theme().text
                             : Mix(Theme().muted, Theme().base, 0.35);
    // In the cost graph, only the critical path is thick.
    const double weight = graph_.kind == GraphKind::kCost
                              ? (edge.is_critical ? 0.8 : 0)
                          : heaviest_ > 0 ? std::sqrt(edge.bytes / heaviest_)
                                          : 0;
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
    if (scale() >= kMinTextScale)
      PaintEdgeLabel(edge, path.pointAtPercent(0.5), selected);
  }

  void PaintEdgeLabel(const GraphLayout::Edge& edge, QPointF middle,
                      bool selected) {
    const QString text =
        edge.tensors > 1 ? QString("%1 tensors").arg(edge.tensors) : edge.shape;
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
    const auto add_entry = [&](const QColor& color, const QString& label) {
      strip.setRight(strip.right() - metrics.horizontalAdvance(label) - 26);
      PaintLegendEntry(painter_, QPointF(strip.right(), strip.center().y() + 1),
                       color, label);
    };
    if (graph_.totals[0].unsupported_nodes > 0)
      add_entry(Theme().error, "an op that Stepscope lacks");
    if (graph_.run->nodes.empty()) return;
    if (has_crossing_) add_entry(Theme().error, "between devices");
    if (graph_.kind == GraphKind::kCost)
      add_entry(Theme().text, "critical path");
    if (scene_.coloring == GraphColoring::kByDevice)
      return PaintCategoryLegend(painter_, strip, graph_.run->devices);
    const bool by_change = scene_.coloring == GraphColoring::kByChange;
    const QString start = by_change ? "Change   " + scene_.AmountText(-largest_)
                          : scene_.coloring == GraphColoring::kByMemory
                              ? "Size of outputs   0"
                              : "Time per step   0";
    const QRectF ramp(metrics.horizontalAdvance(start) + 16,
                      strip.center().y() - 4, 100, 10);
    QLinearGradient gradient(ramp.topLeft(), ramp.topRight());
    for (const double stop : {0.0, 0.5, 1.0})
      gradient.setColorAt(
          stop, by_change ? ChangeColor(2 * stop - 1) : CostColor(stop));
    painter_.fillRect(ramp, gradient);
    painter_.setPen(Theme().muted);
    painter_.drawText(strip.adjusted(10, 0, 0, 0), Qt::AlignVCenter, start);
    painter_.drawText(strip.adjusted(qRound(ramp.right()) + 6, 0, 0, 0),
                      Qt::AlignVCenter, scene_.AmountText(largest_));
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

void PaintGraphMinimap(QPainter& painter, const GraphScene& scene,
                       const QTransform& to_map) {
  Painter(painter, scene).PaintMinimap(to_map);
}

}  // namespace stepscope::gui
