#include "gui/views/timeline/timeline_view.h"

#include <QtGui/QMouseEvent>
#include <QtGui/QPainter>
#include <QtWidgets/QApplication>
#include <QtWidgets/QScrollBar>
#include <QtWidgets/QToolTip>
#include <algorithm>
#include <cmath>
#include <tuple>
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
  connect(&state, &ViewState::RunChanged, this, &TimelineView::ShowRun);
  connect(&state, &ViewState::StepChanged, this, &TimelineView::ShowStep);
  connect(&state, &ViewState::SelectionChanged, this,
          &TimelineView::RevealSelection);
  for (const auto signal :
       {&ViewState::FilterChanged, &ViewState::MoreAnalysed})
    connect(&state, signal, this, [this] { viewport()->update(); });
}

TimeRange TimelineView::Shown() const {
  return partner_ != nullptr ? state_.step().range
                             : TimeRange{0, timeline().duration_ns};
}

void TimelineView::ShowRun() {
  picked_ = hovered_ = nullptr;
  geometry_.Clear();
  if (!state_.run()) return;
  step_ = state_.step_index();
  geometry_.SetTimeline(
      timeline(), fontMetrics().height(),
      partner_ == nullptr &&
          (state_.memory() == nullptr || state_.memory()->peak_bytes > 0));
  UpdateScrollRange();
}

void TimelineView::ShowStep() {
  const bool is_another =
      std::exchange(step_, state_.step_index()) != state_.step_index();
  if (partner_ != nullptr) {
    int64_t duration_ns = Shown().duration_ns();
    if (partner_->state_.run())
      duration_ns = std::max(duration_ns, partner_->Shown().duration_ns());
    for (TimelineView* view : {this, partner_}) {
      if (!view->state_.run()) continue;
      const int64_t begin_ns = view->Shown().begin_ns;
      view->geometry_.SetExtent({begin_ns, begin_ns + duration_ns});
    }
  } else if (is_another) {
    geometry_.ZoomToRange(state_.step().range);
  }
  picked_ = nullptr;
  RevealSelection();
  Refresh();
}

void TimelineView::Pair(TimelineView& first, TimelineView& second) {
  first.partner_ = &second;
  second.partner_ = &first;
  first.geometry_.set_compact();
  second.geometry_.set_compact();
  first.palette_ = &second.state_;
  first.setMinimumHeight(140);
  second.setMinimumHeight(140);
}

void TimelineView::Refresh() {
  viewport()->update();
  if (partner_ == nullptr) return;
  partner_->geometry_.ZoomLike(geometry_);
  partner_->viewport()->update();
}

void TimelineView::RevealSelection() {
  viewport()->update();
  picked_ = state_.selected_call();
  // What the user has just clicked must stay under the pointer.
  if (geometry_.lane_count() == 0 || picked_ != nullptr) return;
  const TimeRange step = state_.step().range;
  const auto rank = [&](const Span* span) {
    return std::tuple(
        span->begin_ns >= step.begin_ns && span->begin_ns < step.end_ns,
        !span->is_uncounted, span->duration_ns());
  };
  const auto spans = timeline().SpansOf(state_.selected_node());
  if (spans.empty()) return;
  picked_ = std::ranges::max(spans, {}, rank);
  geometry_.PanTo(*picked_);
  Refresh();
  const QRect plot = geometry_.PlotRect();
  const int y = geometry_.LaneRect(picked_->lane).center().y();
  if (isVisible() && (y < plot.top() || y > plot.bottom()))
    verticalScrollBar()->setValue(verticalScrollBar()->value() + y -
                                  plot.center().y());
}

void TimelineView::PickAt(QPointF point) {
  if (const Span* span = geometry_.SpanAt(point)) {
    return state_.Select({.node = state_.run()->nodes[span->node].name},
                         timeline().OriginalOf(*span));
  }
  const double time_ns = geometry_.TimeAt(point.x());
  if (time_ns >= static_cast<double>(Shown().end_ns)) return state_.Select({});
  const int index = timeline().StepAt(time_ns);
  if (geometry_.StepsRect().contains(point.toPoint())) {
    state_.SetStep(index);
    return geometry_.ZoomToRange(timeline().steps[index]);
  }
  Selection selection;
  TimeRange range;
  if (geometry_.PartsRect().contains(point.toPoint())) {
    const PartStrip::Stretch stretch =
        timeline().summary().parts.At(std::llround(time_ns));
    range = stretch.range;
    selection.is_gap =
        stretch.part != StepPart::kCompute && stretch.part != StepPart::kCopy;
  } else if (const int lane = geometry_.LaneAt(point);
             lane > Timeline::kCriticalLane &&
             lane <= timeline().thread_count) {
    range = timeline().lanes[lane].GapAt(time_ns);
    selection = {.is_gap = true, .gap_lane = lane};
  }
  selection.begin_ns =
      std::max(range.begin_ns, timeline().steps[index].begin_ns);
  selection.end_ns = std::min(range.end_ns, timeline().steps[index].end_ns);
  state_.Select(selection.is_range() ? selection : Selection());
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
    return std::clamp<int64_t>(std::llround(time_ns), Shown().begin_ns,
                               Shown().end_ns);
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
  PaintTimeline(
      painter,
      {state_, geometry_, *(palette_->run() ? palette_ : &state_)->run(),
       Shown(), partner_ == nullptr ? state_.memory() : nullptr, picked_,
       hovered_, drag_ == Drag::kRange ? DraggedRange() : state_.selection()});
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
  if (geometry_.lane_count() == 0) return;
  // The right button selects a call, for the menu that follows.
  if (event->button() == Qt::RightButton &&
      geometry_.SpanAt(event->position()) != nullptr)
    PickAt(event->position());
  if (event->button() != Qt::LeftButton) return;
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
  if (drag == Drag::kUndecided) PickAt(event->position());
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
                FormatNanos(span->begin_ns - geometry_.extent().begin_ns));
  }
  if (geometry_.lane_count() == 0) return {};
  const double time_ns = geometry_.TimeAt(point.x());
  if (geometry_.CounterRect().contains(point) && state_.memory() != nullptr)
    return BytesText(MostBytesBetween(*state_.memory(), timeline(), time_ns,
                                      geometry_.TimeAt(point.x() + 1)));
  if (geometry_.StepsRect().contains(point))
    return "Click to zoom to this step";
  if (geometry_.PartsRect().contains(point)) {
    const auto [range, part] =
        timeline().summary().parts.At(std::llround(time_ns));
    if (part == PartStrip::kOutside) return "Between two steps";
    const StepPartName& name = kStepParts[static_cast<size_t>(part)];
    return ToQt(name.title) + ": " + ToQt(name.meaning) + ", for " +
           ToQt(FormatNanos(range.duration_ns()));
  }
  if (const int lane = geometry_.LaneFrom(point.y());
      lane >= 0 && point.x() < geometry_.PlotRect().left())
    return timeline().lanes[lane].thread();
  return "Wheel or W and S to zoom, drag or A and D to pan\nDrag on the ruler "
         "to total a range\nClick a gap to see what it waits for";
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
