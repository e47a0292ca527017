#include "gui/views/timeline_view.h"

#include <QtGui/QMouseEvent>
#include <QtGui/QPainter>
#include <QtWidgets/QApplication>
#include <QtWidgets/QScrollBar>
#include <QtWidgets/QToolTip>
#include <algorithm>
#include <cmath>

#include "gui/models/text.h"
#include "gui/views/theme.h"
#include "runtime/profile/units.h"

namespace stepscope::gui {
namespace {

constexpr double kZoomStep = 1.3;
constexpr double kPanStepPixels = 60;

}  // namespace

TimelineView::TimelineView(ViewState& state) : state_(state) {
  setAccessibleName("Timeline");
  setFrameShape(QFrame::NoFrame);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  viewport()->setMouseTracking(true);
  connect(&state, &ViewState::RunChanged, this, &TimelineView::ShowRun);
  connect(&state, &ViewState::SelectionChanged, this,
          &TimelineView::RevealSelection);
  connect(&state, &ViewState::FilterChanged, this,
          [this] { viewport()->update(); });
  ShowRun();
}

QSize TimelineView::sizeHint() const { return {400, geometry_.FullHeight()}; }

void TimelineView::ShowRun() {
  if (!state_.run()) return;
  hovered_ = nullptr;
  geometry_.SetTimeline(state_.run()->timeline, fontMetrics().height());
  UpdateScrollRange();
  updateGeometry();
  viewport()->update();
}

void TimelineView::RevealSelection() {
  viewport()->update();
  const NodeProfile* node = state_.selected_node();
  // What the user has just clicked here must stay under the pointer.
  if (node == nullptr || node->lane < 0 || underMouse()) return;
  geometry_.PanTo(node->span);
  const QRect plot = geometry_.PlotRect();
  const int y = geometry_.LaneRect(node->lane).center().y();
  if (y < plot.top() || y > plot.bottom()) {
    verticalScrollBar()->setValue(verticalScrollBar()->value() + y -
                                  plot.center().y());
  }
}

void TimelineView::UpdateScrollRange() {
  geometry_.set_size(viewport()->size());
  const int hidden = geometry_.FullHeight() - viewport()->height();
  verticalScrollBar()->setRange(0, std::max(hidden, 0));
  verticalScrollBar()->setPageStep(geometry_.PlotRect().height());
  verticalScrollBar()->setSingleStep(fontMetrics().height());
}

void TimelineView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(viewport());
  if (geometry_.lane_count() == 0) {
    PaintEmptyState(painter, viewport()->rect(),
                    "No node ran in a traced step.");
    return;
  }
  PaintRuler(painter);
  PaintLegend(painter);
  const QRect plot = geometry_.PlotRect();
  for (int lane = std::max(geometry_.LaneFrom(plot.top()), 0);
       lane < geometry_.lane_count() &&
       geometry_.LaneRect(lane).top() - TimelineGeometry::kDeviceHeight <
           plot.bottom();
       ++lane) {
    painter.setClipRect(0, plot.top(), viewport()->width(), plot.height());
    PaintLaneLabel(painter, lane);
    painter.setClipRect(plot);
    for (const Span* span : state_.run()->timeline.lanes[lane].Visible(
             geometry_.begin_ns(), geometry_.end_ns(), plot.width())) {
      PaintSpan(painter, lane, *span);
    }
    // Drawn apart, because a longer neighbour may have taken its pixel.
    const NodeProfile* node = state_.selected_node();
    if (node != nullptr && node->lane == lane &&
        node->span.end_ns >= geometry_.begin_ns() &&
        node->span.begin_ns <= geometry_.end_ns()) {
      PaintSpan(painter, lane, node->span);
    }
  }
}

void TimelineView::PaintRuler(QPainter& painter) const {
  const QRect plot = geometry_.PlotRect();
  const int right = viewport()->width();
  for (const auto& [x, label] : geometry_.Ticks()) {
    painter.setPen(Faded(kMutedColor));
    painter.drawLine(x, 8, x, plot.bottom());
    if (x + 4 + fontMetrics().horizontalAdvance(label) > right) break;
    painter.setPen(kMutedColor);
    painter.drawText(x + 4, plot.top() - 8, label);
  }
  painter.setPen(kBorderColor);
  painter.drawLine(0, plot.top() - 1, right, plot.top() - 1);
}

void TimelineView::PaintLaneLabel(QPainter& painter, int lane) const {
  const Timeline& timeline = state_.run()->timeline;
  const Lane& source = timeline.lanes[lane];
  const QRect row = geometry_.LaneRect(lane);
  painter.setPen(kTextColor);
  if (geometry_.BeginsDevice(lane)) {
    const QRect heading(0, row.top() - TimelineGeometry::kDeviceHeight,
                        row.width(), TimelineGeometry::kDeviceHeight);
    painter.fillRect(heading, kPanelColor);
    painter.setFont(Bold(font()));
    painter.drawText(heading.adjusted(10, 0, 0, 0), Qt::AlignVCenter,
                     source.device());
    painter.setFont(font());
  }
  const double busy = static_cast<double>(source.busy_ns()) /
                      std::max<double>(timeline.duration_ns, 1);
  PaintCaption(
      painter,
      QRect(10, row.top(), geometry_.PlotRect().left() - 14, row.height()),
      source.thread(), ToQt(FormatShare(busy)) + " busy", kMutedColor);
  painter.setPen(Faded(kMutedColor));
  painter.drawLine(row.bottomLeft(), row.bottomRight());
}

void TimelineView::PaintSpan(QPainter& painter, int lane,
                             const Span& span) const {
  const NodeProfile& node = state_.run()->nodes[span.node];
  QColor color = CategoryColor(node.op_type);
  if (!state_.Matches(node)) color = Faded(color);
  if (&span == hovered_) color = color.lighter(112);
  QRectF rect = geometry_.SpanRect(lane, span);
  // A gap tells neighbours of one colour apart.
  if (rect.width() > 3) rect.adjust(0, 0, -1, 0);
  painter.fillRect(rect, color);
  if (rect.width() > 40) {
    painter.setPen(TextColorOn(color));
    PaintCaption(painter, rect.adjusted(4, 0, -2, 0), node.op, node.name,
                 TextColorOn(color));
  }
  if (state_.selection().Contains(node)) {
    painter.setPen(
        QPen(kTextColor, 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
    painter.drawRect(rect);
  }
}

void TimelineView::PaintLegend(QPainter& painter) const {
  const QRect strip(0, geometry_.PlotRect().bottom() + 1, viewport()->width(),
                    TimelineGeometry::kLegendHeight);
  painter.fillRect(strip, kPanelColor);
  const std::vector<OpTypeProfile>& op_types = state_.run()->op_types;
  QPointF position(10, strip.center().y() + 1);
  for (int i = 0; i < op_types.size() && i <= kCategoryColors; ++i) {
    const QString label = i < kCategoryColors ? op_types[i].op : "other";
    if (position.x() + fontMetrics().horizontalAdvance(label) + 20 >
        strip.width()) {
      break;
    }
    position.setX(PaintLegendEntry(painter, position, CategoryColor(i), label));
  }
}

void TimelineView::resizeEvent(QResizeEvent* /*event*/) { UpdateScrollRange(); }

void TimelineView::scrollContentsBy(int /*dx*/, int /*dy*/) {
  geometry_.set_scroll(verticalScrollBar()->value());
  viewport()->update();
}

void TimelineView::wheelEvent(QWheelEvent* event) {
  if (event->position().x() < geometry_.PlotRect().left()) {
    QAbstractScrollArea::wheelEvent(event);
    return;
  }
  const QPointF notches = QPointF(event->angleDelta()) / 120;
  geometry_.Pan(-notches.x() * kPanStepPixels);
  geometry_.ZoomAt(event->position().x(), std::pow(kZoomStep, notches.y()));
  viewport()->update();
}

void TimelineView::keyPressEvent(QKeyEvent* event) {
  viewport()->update();
  const double x =
      underMouse() ? last_mouse_.x() : geometry_.PlotRect().center().x();
  const NodeProfile* node = state_.selected_node();
  switch (event->key()) {
    case Qt::Key_W:
      return geometry_.ZoomAt(x, kZoomStep);
    case Qt::Key_S:
      return geometry_.ZoomAt(x, 1 / kZoomStep);
    case Qt::Key_A:
      return geometry_.Pan(-kPanStepPixels);
    case Qt::Key_D:
      return geometry_.Pan(kPanStepPixels);
    case Qt::Key_F:
      if (node != nullptr && node->lane >= 0) geometry_.ZoomTo(node->span);
      return;
    case Qt::Key_Home:
      return geometry_.ZoomToAll();
    default:
      QAbstractScrollArea::keyPressEvent(event);
  }
}

void TimelineView::mousePressEvent(QMouseEvent* event) {
  last_mouse_ = event->position();
  dragging_ = false;
}

void TimelineView::mouseMoveEvent(QMouseEvent* event) {
  const QPointF moved = event->position() - last_mouse_;
  if (event->buttons() == Qt::NoButton) {
    hovered_ = geometry_.SpanAt(event->position());
    viewport()->update();
  } else if (dragging_ ||
             moved.manhattanLength() >= QApplication::startDragDistance()) {
    dragging_ = true;
    viewport()->setCursor(Qt::ClosedHandCursor);
    geometry_.Pan(-moved.x());
    viewport()->update();
    verticalScrollBar()->setValue(verticalScrollBar()->value() -
                                  qRound(moved.y()));
  } else {
    return;
  }
  last_mouse_ = event->position();
}

void TimelineView::mouseReleaseEvent(QMouseEvent* event) {
  viewport()->unsetCursor();
  if (dragging_ || event->button() != Qt::LeftButton) return;
  const Span* span = geometry_.SpanAt(event->position());
  state_.Select(span ? Selection{.node = state_.run()->nodes[span->node].name}
                     : Selection());
}

void TimelineView::mouseDoubleClickEvent(QMouseEvent* event) {
  // What is under the pointer changes, so the release must not select it.
  dragging_ = true;
  if (const Span* span = geometry_.SpanAt(event->position())) {
    geometry_.ZoomTo(*span);
  } else {
    geometry_.ZoomToAll();
  }
  viewport()->update();
}

bool TimelineView::viewportEvent(QEvent* event) {
  if (event->type() == QEvent::Leave) {
    hovered_ = nullptr;
    viewport()->update();
  }
  if (event->type() != QEvent::ToolTip) {
    return QAbstractScrollArea::viewportEvent(event);
  }
  const auto& help = static_cast<const QHelpEvent&>(*event);
  QString text = "Wheel or W and S to zoom, drag or A and D to pan";
  if (const Span* span = geometry_.SpanAt(help.pos())) {
    const NodeProfile& node = state_.run()->nodes[span->node];
    text = node.name + '\n' + node.op + ", " +
           ToQt(FormatNanos(span->duration_ns()));
  }
  QToolTip::showText(help.globalPos(), PlainToolTip(text), this,
                     QRect(help.pos() - QPoint(4, 4), QSize(8, 8)));
  return true;
}

}  // namespace stepscope::gui
