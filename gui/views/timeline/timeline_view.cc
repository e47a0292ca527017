#include "gui/views/timeline/timeline_view.h"

#include <QtGui/QMouseEvent>
#include <QtGui/QPainter>
#include <QtWidgets/QApplication>
#include <QtWidgets/QScrollBar>
#include <QtWidgets/QToolTip>
#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "gui/models/text.h"
#include "gui/views/timeline/timeline_painter.h"
#include "gui/views/widgets/theme.h"
#include "runtime/profile/report/units.h"

namespace stepscope::gui {
namespace {

constexpr double kZoomStep = 1.3;
constexpr double kPanStepPixels = 60;

}  // namespace

TimelineView::TimelineView(ViewState& state) : state_(state) {
  setObjectName("timeline");
  setAccessibleName("Timeline");
  setFrameShape(QFrame::NoFrame);
  setMinimumHeight(200);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  viewport()->setMouseTracking(true);
  connect(&state, &ViewState::RunChanged, this, [this] {
    picked_ = hovered_ = nullptr;
    geometry_.Clear();
  });
  connect(&state, &ViewState::StepChanged, this, &TimelineView::ShowStep);
  connect(&state, &ViewState::SelectionChanged, this,
          &TimelineView::RevealSelection);
  connect(&state, &ViewState::FilterChanged, this,
          [this] { viewport()->update(); });
}

void TimelineView::ShowStep() {
  picked_ = hovered_ = nullptr;
  const StepAnalysis& step = state_.step();
  geometry_.SetTimeline(step.timeline, fontMetrics().height(),
                        !step.memory.empty() && partner_ == nullptr);
  int64_t duration_ns = step.timeline.duration_ns;
  if (partner_ != nullptr && partner_->state_.run()) {
    duration_ns =
        std::max(duration_ns, partner_->state_.step().timeline.duration_ns);
    partner_->SetDuration(static_cast<double>(duration_ns));
  }
  SetDuration(static_cast<double>(duration_ns));
  UpdateScrollRange();
  RevealSelection();
}

void TimelineView::Pair(TimelineView& first, TimelineView& second) {
  first.partner_ = &second;
  second.partner_ = &first;
  first.setMinimumHeight(140);
  second.setMinimumHeight(140);
}

void TimelineView::SetDuration(double duration_ns) {
  geometry_.SetDuration(duration_ns);
  busyness_.clear();
  viewport()->update();
}

void TimelineView::Refresh() {
  viewport()->update();
  if (partner_ == nullptr) return;
  partner_->geometry_.ZoomLike(geometry_);
  partner_->viewport()->update();
}

void TimelineView::RevealSelection() {
  viewport()->update();
  // What the user has just clicked here must stay under the pointer.
  if (geometry_.lane_count() == 0 ||
      (picked_ != nullptr && picked_->node == state_.selected_node()))
    return;
  const auto spans = state_.step().timeline.SpansOf(state_.selected_node());
  picked_ =
      spans.empty() ? nullptr : std::ranges::max(spans, {}, &Span::duration_ns);
  if (picked_ == nullptr) return;
  geometry_.PanTo(*picked_);
  Refresh();
  const QRect plot = geometry_.PlotRect();
  const int y = geometry_.LaneRect(picked_->lane).center().y();
  if (isVisible() && (y < plot.top() || y > plot.bottom()))
    verticalScrollBar()->setValue(verticalScrollBar()->value() + y -
                                  plot.center().y());
}

void TimelineView::Pick(const Span* span) {
  if (span == nullptr) return state_.Select({});
  picked_ = span->lane == Timeline::kCriticalLane
                ? state_.step().timeline.LastSpanBy(span->node, span->begin_ns)
                : span;
  state_.Select({.node = state_.run()->nodes[span->node].name});
  viewport()->update();
}

void TimelineView::ZoomToSelection() {
  const Selection& selection = state_.selection();
  if (selection.is_range()) {
    geometry_.ZoomTo({selection.begin_ns, selection.end_ns});
  } else if (picked_ != nullptr) {
    geometry_.ZoomTo(*picked_);
  }
}

Selection TimelineView::DraggedRange() const {
  const auto in_step = [this](double time_ns) {
    return std::clamp<int64_t>(std::llround(time_ns), 0,
                               state_.step().timeline.duration_ns);
  };
  const int64_t from = in_step(drag_begin_ns_);
  const int64_t to = in_step(geometry_.TimeAt(last_mouse_.x()));
  if (from == to) return {};
  return {.begin_ns = std::min(from, to), .end_ns = std::max(from, to)};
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
  if (geometry_.lane_count() == 0)
    return PaintEmptyState(painter, viewport()->rect(),
                           "No node ran in a traced step.");
  if (busyness_.empty())
    busyness_ =
        ThreadUtilisation(state_.step().timeline, geometry_.duration_ns());
  PaintTimeline(painter,
                {state_, geometry_, busyness_, picked_, hovered_,
                 drag_ == Drag::kRange ? DraggedRange() : state_.selection()});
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
  Refresh();
}

void TimelineView::keyPressEvent(QKeyEvent* event) {
  const absl::Cleanup refresh = [this] { Refresh(); };
  const double x =
      underMouse() ? last_mouse_.x() : geometry_.PlotRect().center().x();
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
      return ZoomToSelection();
    case Qt::Key_Escape:
      return state_.Select({});
    case Qt::Key_Home:
      return geometry_.ZoomToAll();
    default:
      QAbstractScrollArea::keyPressEvent(event);
  }
}

void TimelineView::mousePressEvent(QMouseEvent* event) {
  if (geometry_.lane_count() == 0 || event->button() != Qt::LeftButton) return;
  last_mouse_ = event->position();
  drag_begin_ns_ = geometry_.TimeAt(last_mouse_.x());
  if (geometry_.MinimapRect().contains(event->pos())) {
    drag_ = Drag::kMinimap;
    geometry_.CenterOnMinimap(last_mouse_.x());
    Refresh();
  } else if (geometry_.RulerRect().contains(event->pos()) ||
             event->modifiers().testFlag(Qt::ShiftModifier)) {
    drag_ = Drag::kRange;
  } else {
    drag_ = Drag::kUndecided;
  }
}

void TimelineView::mouseMoveEvent(QMouseEvent* event) {
  const QPointF moved = event->position() - last_mouse_;
  if (drag_ == Drag::kUndecided) {
    if (moved.manhattanLength() < QApplication::startDragDistance()) return;
    drag_ = Drag::kPan;
    viewport()->setCursor(Qt::ClosedHandCursor);
  }
  last_mouse_ = event->position();
  if (drag_ == Drag::kPan) {
    geometry_.Pan(-moved.x());
    verticalScrollBar()->setValue(verticalScrollBar()->value() -
                                  qRound(moved.y()));
  } else if (drag_ == Drag::kMinimap) {
    geometry_.CenterOnMinimap(last_mouse_.x());
  } else if (drag_ == Drag::kNone) {
    const Span* span = geometry_.SpanAt(last_mouse_);
    if (std::exchange(hovered_, span) == span) return;
  }
  Refresh();
}

void TimelineView::mouseReleaseEvent(QMouseEvent* event) {
  viewport()->unsetCursor();
  const Drag drag = std::exchange(drag_, Drag::kNone);
  if (geometry_.lane_count() == 0) return;
  if (drag == Drag::kUndecided) Pick(geometry_.SpanAt(event->position()));
  if (drag == Drag::kRange) state_.Select(DraggedRange());
  Refresh();
}

void TimelineView::mouseDoubleClickEvent(QMouseEvent* event) {
  if (const Span* span = geometry_.SpanAt(event->position())) {
    geometry_.ZoomTo(*span);
  } else {
    geometry_.ZoomToAll();
  }
  Refresh();
}

QString TimelineView::TipAt(QPoint point) const {
  if (const Span* span = geometry_.SpanAt(point)) {
    const NodeProfile& node = state_.run()->nodes[span->node];
    return node.name + '\n' + node.op +
           (span->is_uncounted
                ? " (in no total, since it is not an op's own work), "
                : ", ") +
           ToQt(FormatNanos(span->duration_ns()) + " from " +
                FormatNanos(span->begin_ns));
  }
  if (geometry_.lane_count() > 0 && geometry_.CounterRect().contains(point)) {
    const MemoryCurve& curve = state_.step().memory.front();
    const MemorySample most = curve.MostBetween(
        geometry_.TimeAt(point.x()), geometry_.TimeAt(point.x() + 1));
    return ToQt(FormatBytes(most.bytes) + " in " + curve.use().name);
  }
  if (const int lane = geometry_.LaneFrom(point.y());
      lane >= 0 && point.x() < geometry_.PlotRect().left())
    return state_.step().timeline.lanes[lane].thread();
  return "Wheel or W and S to zoom, drag or A and D to pan\nDrag on the ruler "
         "to total a range";
}

bool TimelineView::viewportEvent(QEvent* event) {
  if (event->type() == QEvent::Leave) {
    hovered_ = nullptr;
    viewport()->update();
  }
  if (event->type() != QEvent::ToolTip)
    return QAbstractScrollArea::viewportEvent(event);
  const auto& help = static_cast<const QHelpEvent&>(*event);
  QToolTip::showText(help.globalPos(), PlainToolTip(TipAt(help.pos())), this,
                     QRect(help.pos() - QPoint(4, 4), QSize(8, 8)));
  return true;
}

}  // namespace stepscope::gui
