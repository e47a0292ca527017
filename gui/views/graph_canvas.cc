#include "gui/views/graph_canvas.h"

#include <QtGui/QMouseEvent>
#include <QtGui/QPainter>
#include <QtGui/QPainterPath>
#include <QtWidgets/QApplication>
#include <QtWidgets/QToolTip>
#include <algorithm>
#include <cmath>
#include <utility>

#include "gui/models/text.h"
#include "gui/views/theme.h"
#include "runtime/profile/units.h"

namespace stepscope::gui {
namespace {

constexpr int kLegendHeight = 30;
constexpr int kMargin = 16;
constexpr double kMaxScale = 3;
// A graph opens no smaller than the first, and has no text below the second.
constexpr double kReadableScale = 0.8;
constexpr double kMinTextScale = 0.35;

double LargestTime(const RunAnalysis& run) {
  return run.nodes_by_cost.empty()
             ? 0
             : run.nodes[run.nodes_by_cost.front()].cost.time_us;
}

}  // namespace

GraphCanvas::GraphCanvas(ViewState& state) : state_(state) {
  setAccessibleName("Graph");
  setBackgroundRole(QPalette::Base);
  setAutoFillBackground(true);
  connect(&state, &ViewState::SelectionChanged, this,
          &GraphCanvas::RevealSelection);
  connect(&state, &ViewState::FilterChanged, this, [this] { update(); });
}

void GraphCanvas::ShowLayout(std::shared_ptr<const RunAnalysis> run,
                             GraphLayout layout) {
  run_ = std::move(run);
  layout_ = std::move(layout);
  message_ = "This run has no graph to show.";
  if (layout_.boxes.empty()) return update();
  FitAll();
  if (scale_ < kReadableScale) {
    scale_ = kReadableScale;
    const QSizeF visible =
        QSizeF(width(), height() - kLegendHeight - 2 * kMargin) / scale_;
    if (layout_.focus >= 0) {
      center_ = FindBox(run_->nodes[layout_.focus].name)->rect.center();
    } else {
      const QRectF first =
          std::ranges::min(layout_.boxes, {}, [](const GraphLayout::Box& box) {
            return box.rect.top();
          }).rect;
      if (layout_.bounds.width() > visible.width())
        center_.setX(first.center().x());
      center_.setY(std::min(center_.y(), first.top() + visible.height() / 2));
    }
  }
  RevealSelection();
}

void GraphCanvas::ShowMessage(const QString& message) {
  layout_ = {};
  message_ = message;
  update();
}

void GraphCanvas::SetColoring(Coloring coloring) {
  coloring_ = coloring;
  update();
}

void GraphCanvas::FitAll() {
  scale_ = ScaleToFit();
  center_ = layout_.bounds.center();
  update();
}

const GraphLayout::Box* GraphCanvas::FindBox(const QString& node) const {
  const auto found =
      std::ranges::find_if(layout_.boxes, [&](const GraphLayout::Box& box) {
        return run_->nodes[box.node].name == node;
      });
  return found == layout_.boxes.end() ? nullptr : &*found;
}

QTransform GraphCanvas::Transform() const {
  return QTransform()
      .translate(width() / 2.0, (height() - kLegendHeight) / 2.0)
      .scale(scale_, scale_)
      .translate(-center_.x(), -center_.y());
}

double GraphCanvas::ScaleToFit() const {
  if (layout_.bounds.isEmpty()) return 1;
  return std::clamp(std::min((width() - 2 * kMargin) / layout_.bounds.width(),
                             (height() - kLegendHeight - 2 * kMargin) /
                                 layout_.bounds.height()),
                    0.001, 1.0);
}

void GraphCanvas::RevealSelection() {
  const GraphLayout::Box* box = FindBox(state_.selection().node);
  if (box != nullptr &&
      !rect()
           .adjusted(0, 0, 0, -kLegendHeight)
           .contains(ToWidget(box->rect).center().toPoint())) {
    center_ = box->rect.center();
  }
  update();
}

const NodeProfile* GraphCanvas::NodeAt(QPointF point) const {
  const QPointF target = Transform().inverted().map(point);
  for (const GraphLayout::Box& box : layout_.boxes) {
    if (box.rect.contains(target)) return &run_->nodes[box.node];
  }
  return nullptr;
}

QColor GraphCanvas::Fill(const NodeProfile& node) const {
  if (coloring_ == Coloring::kByDevice) return CategoryColor(node.device);
  if (!node.ran()) return kPanelColor;
  const double largest = LargestTime(*run_);
  return CostColor(largest > 0 ? node.cost.time_us / largest : 0);
}

void GraphCanvas::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  if (layout_.boxes.empty()) return PaintEmptyState(painter, rect(), message_);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setTransform(Transform());
  for (const GraphLayout::Edge& edge : layout_.edges) PaintEdge(painter, edge);
  for (const GraphLayout::Box& box : layout_.boxes) {
    if (ToWidget(box.rect).intersects(rect())) PaintBox(painter, box);
  }
  painter.resetTransform();
  PaintLegend(painter);
}

void GraphCanvas::PaintEdge(QPainter& painter,
                            const GraphLayout::Edge& edge) const {
  QPainterPath path(edge.curve.front());
  for (size_t i = 1; i + 2 < edge.curve.size(); i += 3) {
    path.cubicTo(edge.curve[i], edge.curve[i + 1], edge.curve[i + 2]);
  }
  const QRectF extent = path.controlPointRect().adjusted(-10, -10, 10, 10);
  if (!ToWidget(extent).intersects(rect())) return;
  const bool selected = state_.selection().Contains(run_->nodes[edge.from]) ||
                        state_.selection().Contains(run_->nodes[edge.to]);
  const QColor color = selected ? kAccentColor : QColor(0x98a0ad);
  QPen pen(color, selected ? 2 : 1);
  pen.setCosmetic(true);
  painter.strokePath(path, pen);

  const QPointF base = edge.curve.back();
  const QPointF side =
      QPointF(edge.tip.y() - base.y(), base.x() - edge.tip.x()) / 2;
  painter.setPen(Qt::NoPen);
  painter.setBrush(color);
  painter.drawPolygon(QPolygonF({edge.tip, base + side, base - side}));
}

void GraphCanvas::PaintBox(QPainter& painter,
                           const GraphLayout::Box& box) const {
  const NodeProfile& node = run_->nodes[box.node];
  const bool matches = state_.Matches(node);
  const QColor fill = matches ? Fill(node) : Faded(Fill(node));
  QPen border(matches ? fill.darker(140) : kBorderColor, 1);
  if (state_.selection().Contains(node)) border = QPen(kAccentColor, 3);
  if (box.cut) border.setStyle(Qt::DashLine);
  border.setCosmetic(true);
  painter.setPen(border);
  painter.setBrush(fill);
  painter.drawRoundedRect(box.rect, 5, 5);
  if (scale_ < kMinTextScale) return;

  const QColor ink =
      matches ? TextColorOn(fill) : Faded(kTextColor).darker(120);
  const QRectF text = box.rect.adjusted(8, 0, -8, 0);
  const QString op = node.op == "_Arg" ? "Feed" : node.op;
  painter.setPen(ink);
  PaintCaption(
      painter, text,
      node.ran() ? op + "  ·  " + ToQt(FormatMicros(node.cost.time_us)) : op,
      node.name, ink);
}

void GraphCanvas::PaintLegend(QPainter& painter) const {
  const QRect strip(0, height() - kLegendHeight, width(), kLegendHeight);
  painter.fillRect(strip, kPanelColor);
  QPointF position(10, strip.center().y() + 1);
  if (coloring_ == Coloring::kByDevice) {
    for (int i = 0; i < run_->devices.size() && i <= kCategoryColors; ++i) {
      position.setX(
          PaintLegendEntry(painter, position, CategoryColor(i),
                           i < kCategoryColors ? run_->devices[i] : "other"));
    }
    return;
  }
  const QString start = "Time per step   0";
  const QRectF ramp(position.x() + fontMetrics().horizontalAdvance(start) + 6,
                    position.y() - 5, 140, 10);
  QLinearGradient gradient(ramp.topLeft(), ramp.topRight());
  for (const double stop : {0.0, 0.5, 1.0})
    gradient.setColorAt(stop, CostColor(stop));
  painter.fillRect(ramp, gradient);
  painter.setPen(kMutedColor);
  painter.drawText(strip.adjusted(10, 0, 0, 0), Qt::AlignVCenter, start);
  painter.drawText(strip.adjusted(qRound(ramp.right()) + 6, 0, 0, 0),
                   Qt::AlignVCenter, ToQt(FormatMicros(LargestTime(*run_))));
}

void GraphCanvas::wheelEvent(QWheelEvent* event) {
  const QPointF anchor = Transform().inverted().map(event->position());
  scale_ = std::clamp(scale_ * std::pow(1.2, event->angleDelta().y() / 120.0),
                      ScaleToFit() / 2, kMaxScale);
  center_ += anchor - Transform().inverted().map(event->position());
  update();
}

void GraphCanvas::mousePressEvent(QMouseEvent* event) {
  last_mouse_ = event->position();
  dragging_ = false;
}

void GraphCanvas::mouseMoveEvent(QMouseEvent* event) {
  const QPointF moved = event->position() - last_mouse_;
  if (!dragging_ &&
      moved.manhattanLength() < QApplication::startDragDistance()) {
    return;
  }
  dragging_ = true;
  setCursor(Qt::ClosedHandCursor);
  center_ -= moved / scale_;
  last_mouse_ = event->position();
  update();
}

void GraphCanvas::mouseReleaseEvent(QMouseEvent* event) {
  unsetCursor();
  if (dragging_ || event->button() != Qt::LeftButton) return;
  const NodeProfile* node = NodeAt(event->position());
  state_.Select(node ? Selection{.node = node->name} : Selection());
}

bool GraphCanvas::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto& help = static_cast<const QHelpEvent&>(*event);
  const NodeProfile* node = NodeAt(help.pos());
  QToolTip::showText(help.globalPos(),
                     node ? PlainToolTip(node->name + '\n' + node->op + " on " +
                                         run_->devices[node->device])
                          : QString(),
                     this);
  return true;
}

}  // namespace stepscope::gui
