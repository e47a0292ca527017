#include "gui/views/graph/graph_canvas.h"

#include <QtGui/QMouseEvent>
#include <QtWidgets/QApplication>
#include <QtWidgets/QToolTip>
#include <algorithm>
#include <cmath>
#include <ranges>
#include <tuple>
#include <utility>

#include "gui/models/text.h"
#include "gui/views/widgets/theme.h"

namespace stepscope::gui {
namespace {

constexpr int kMargin = 16;
constexpr double kMaxScale = 3;
// A graph opens no smaller than this.
constexpr double kReadableScale = 0.8;
// Unfolding a scope zooms out no further than this.
constexpr double kUnfoldingScale = 0.3;
constexpr QSizeF kMinimapSize(96, 130);
// The most pixels along a side of an exported picture, and in all of it.
constexpr double kMaxPictureSide = 30'000;
constexpr double kMaxPicturePixels = 60e6;
constexpr double kZoomStep = 1.2;
constexpr double kPanStepPixels = 60;

QPointF TopMiddle(const QRectF& rect) {
  return {rect.center().x(), rect.top()};
}

}  // namespace

GraphCanvas::GraphCanvas(ViewState& state, std::function<void(int)> on_toggle)
    : state_(state), on_toggle_(std::move(on_toggle)) {
  setObjectName("graph");
  setAccessibleName("Graph");
  setBackgroundRole(QPalette::Base);
  setAutoFillBackground(true);
  setFocusPolicy(Qt::StrongFocus);
  connect(&state, &ViewState::FilterChanged, this, [this] {
    if (graph_) FindMatches();
    update();
  });
}

void GraphCanvas::ShowLayout(std::shared_ptr<const NodeGraph> graph,
                             GraphLayout layout, int anchor) {
  const bool is_new = graph != graph_;
  const GraphLayout before = std::exchange(layout_, std::move(layout));
  graph_ = std::move(graph);
  update();
  if (is_new) FindMatches();
  if (!is_new && before.Find(anchor) != nullptr &&
      layout_.Find(anchor) != nullptr) {
    center_ += TopMiddle(layout_.Find(anchor)->rect) -
               TopMiddle(before.Find(anchor)->rect);
    return BringIntoView(layout_.Find(anchor)->rect);
  }
  ShowCostliest();
  if (const GraphLayout::Box* selected = layout_.Find(SelectedItem());
      selected != nullptr && !selected->unfolded)
    MoveTowards(selected->rect.center());
  RevealSelection();
}

// Of a box that is too large even when zoomed out, this shows the top.
void GraphCanvas::BringIntoView(const QRectF& box) {
  const QRectF view = ViewRect().adjusted(kMargin, kMargin, -kMargin, -kMargin);
  const double fitting =
      std::min(view.width() / box.width(), view.height() / box.height());
  if (fitting < scale_ && scale_ > kUnfoldingScale)
    ZoomAt(Transform().map(TopMiddle(box)),
           (fitting >= kUnfoldingScale ? fitting
                                       : std::min(scale_, kReadableScale)) /
               scale_);
  const QRectF shown = Transform().mapRect(box);
  const double right = shown.width() > view.width()
                           ? shown.center().x() - view.center().x()
                           : std::max(shown.right() - view.right(), 0.0) +
                                 std::min(shown.left() - view.left(), 0.0);
  const double down = std::min(std::max(shown.bottom() - view.bottom(), 0.0),
                               shown.top() - view.top());
  center_ += QPointF(right, down) / scale_;
}

void GraphCanvas::ShowCostliest() {
  FitAll();
  if (scale_ >= kReadableScale) return;
  scale_ = kReadableScale;
  const auto rank = [this](const GraphLayout::Box& box) {
    return std::tuple(box.unfolded, -graph_->totals[box.item].time_us,
                      box.rect.top());
  };
  MoveTowards(std::ranges::min(layout_.boxes, {}, rank).rect.center());
}

// Centres the point, but not so far that an edge of the view is empty.
void GraphCanvas::MoveTowards(QPointF point) {
  const QSizeF visible =
      (ViewRect().size() - 2 * QSizeF(kMargin, kMargin)) / scale_;
  const QSizeF play =
      ((layout_.bounds.size() - visible) / 2).expandedTo({0, 0});
  const QPointF way = point - layout_.bounds.center();
  center_ = layout_.bounds.center() +
            QPointF(std::clamp(way.x(), -play.width(), play.width()),
                    std::clamp(way.y(), -play.height(), play.height()));
}

void GraphCanvas::ShowMessage(const QString& message) {
  graph_ = nullptr;
  layout_ = {};
  message_ = message;
  update();
}

void GraphCanvas::SetColoring(GraphColoring coloring) {
  coloring_ = coloring;
  update();
}

void GraphCanvas::FitAll() {
  scale_ = ScaleToFit();
  center_ = layout_.bounds.center();
  update();
}

int GraphCanvas::SelectedItem() const {
  const Selection& selection = state_.selection();
  if (!graph_) return -1;
  if (!selection.scope.isEmpty()) return graph_->FindScopeItem(selection.scope);
  return selection.node.isEmpty() ? -1 : graph_->FindNodeItem(selection.node);
}

QRectF GraphCanvas::RectOf(const QString& name) const {
  if (!graph_) return {};
  const int scope = graph_->scopes.FindScope(name);
  const GraphLayout::Box* box =
      layout_.Find(scope >= 0 ? scope : graph_->FindNodeItem(name));
  return box == nullptr ? QRectF() : Transform().mapRect(box->rect);
}

QTransform GraphCanvas::Transform() const {
  return QTransform()
      .translate(width() / 2.0, (height() - kGraphLegendHeight) / 2.0)
      .scale(scale_, scale_)
      .translate(-center_.x(), -center_.y());
}

QRectF GraphCanvas::ViewRect() const {
  return rect().adjusted(0, 0, 0, -kGraphLegendHeight);
}

QRectF GraphCanvas::MinimapRect() const {
  if (!graph_ || ViewRect().contains(Transform().mapRect(layout_.bounds)))
    return {};
  // A long chain would be a hairline in its true proportions.
  QRectF map({}, layout_.bounds.size()
                     .scaled(kMinimapSize, Qt::KeepAspectRatio)
                     .expandedTo({36, 36}));
  map.moveBottomRight(ViewRect().bottomRight() - QPointF(12, 12));
  return map;
}

QTransform GraphCanvas::ToMinimap() const {
  const QRectF map = MinimapRect();
  return QTransform()
      .translate(map.left(), map.top())
      .scale(map.width() / layout_.bounds.width(),
             map.height() / layout_.bounds.height());
}

GraphScene GraphCanvas::Scene() const {
  return {state_,         *graph_,  layout_,     coloring_,
          SelectedItem(), matches_, Transform(), rect()};
}

QSize GraphCanvas::PictureSize() const {
  // The labels of edges reach beyond the boxes.
  const QSizeF whole = layout_.bounds.size() + QSizeF(400, 2 * kMargin);
  const double scale =
      std::min({1.0, kMaxPictureSide / std::max(whole.width(), whole.height()),
                std::sqrt(kMaxPicturePixels / whole.width() / whole.height())});
  return (whole * scale).toSize().expandedTo({640, 0}) +
         QSize(0, kGraphLegendHeight);
}

void GraphCanvas::PaintPicture(QPainter& painter) const {
  GraphScene scene = Scene();
  scene.area = QRect({}, PictureSize());
  const double height = scene.area.height() - kGraphLegendHeight;
  const double scale = height / (layout_.bounds.height() + 2 * kMargin);
  scene.transform = QTransform()
                        .translate(scene.area.width() / 2.0, height / 2)
                        .scale(scale, scale)
                        .translate(-layout_.bounds.center().x(),
                                   -layout_.bounds.center().y());
  painter.setFont(font());
  painter.fillRect(scene.area, Theme().base);
  PaintGraph(painter, scene);
}

Selection GraphCanvas::SelectionOf(int item) const {
  if (item < 0) return {};
  const ScopeTree::Item& found = graph_->scopes[item];
  if (!found.is_scope()) return {.node = graph_->nodes[found.node].name};
  Selection selection = {.scope = graph_->ScopeName(item)};
  if (found.repeats == 0) return selection;
  for (const int child : found.children)
    selection.members.append(graph_->ScopeName(child));
  return selection;
}

double GraphCanvas::ScaleToFit() const {
  if (layout_.bounds.isEmpty()) return 1;
  return std::clamp(std::min((width() - 2 * kMargin) / layout_.bounds.width(),
                             (height() - kGraphLegendHeight - 2 * kMargin) /
                                 layout_.bounds.height()),
                    0.001, 1.0);
}

void GraphCanvas::RevealSelection() {
  update();
  const GraphLayout::Box* box = layout_.Find(SelectedItem());
  if (box == nullptr) return;
  const QRectF view = ViewRect();
  const QRectF shown = Transform().mapRect(box->rect);
  if (box->unfolded ? view.intersects(shown) : view.contains(shown.center()))
    return;
  MoveTowards(box->unfolded ? TopMiddle(box->rect) : box->rect.center());
}

void GraphCanvas::FindMatches() {
  const std::vector<ScopeTree::Item>& items = graph_->scopes.items();
  matches_.assign(items.size(), state_.filter().isEmpty());
  if (state_.filter().isEmpty()) return;
  for (size_t i = items.size() - 1; i > 0; --i) {
    if (!items[i].is_scope()) {
      const NodeGraph::Node& node = graph_->nodes[items[i].node];
      matches_[i] =
          graph_->kind == GraphKind::kOriginal
              ? state_.MatchesText(node.name) || state_.MatchesText(node.op)
              : state_.Matches(node.profile);
    }
    if (matches_[i]) matches_[items[i].parent] = true;
  }
}

int GraphCanvas::ItemAt(QPointF point) const {
  const QPointF target = Transform().inverted().map(point);
  for (const GraphLayout::Box& box : layout_.boxes | std::views::reverse) {
    if (box.rect.contains(target)) return box.item;
  }
  return -1;
}

void GraphCanvas::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  if (!graph_) return PaintEmptyState(painter, rect(), message_);
  PaintGraph(painter, Scene());
  if (!MinimapRect().isEmpty())
    PaintGraphMinimap(painter, Scene(), ToMinimap());
}

void GraphCanvas::ZoomAt(QPointF point, double factor) {
  const QPointF anchor = Transform().inverted().map(point);
  scale_ = std::clamp(scale_ * factor, ScaleToFit() / 2, kMaxScale);
  center_ += anchor - Transform().inverted().map(point);
  update();
}

void GraphCanvas::wheelEvent(QWheelEvent* event) {
  ZoomAt(event->position(),
         std::pow(kZoomStep, event->angleDelta().y() / 120.0));
}

void GraphCanvas::keyPressEvent(QKeyEvent* event) {
  const auto pan = [this](int x, int y) {
    center_ += QPointF(x, y) * kPanStepPixels / scale_;
    update();
  };
  switch (event->key()) {
    case Qt::Key_W:
      return ZoomAt(rect().center(), kZoomStep);
    case Qt::Key_S:
      return ZoomAt(rect().center(), 1 / kZoomStep);
    case Qt::Key_A:
    case Qt::Key_Left:
      return pan(-1, 0);
    case Qt::Key_D:
    case Qt::Key_Right:
      return pan(1, 0);
    case Qt::Key_Up:
      return pan(0, -1);
    case Qt::Key_Down:
      return pan(0, 1);
    case Qt::Key_Home:
      return FitAll();
    case Qt::Key_Escape:
      return state_.Select({});
    case Qt::Key_Return:
    case Qt::Key_Enter:
      if (const int item = SelectedItem();
          item >= 0 && graph_->scopes[item].is_scope())
        on_toggle_(item);
      return;
    default:
      QWidget::keyPressEvent(event);
  }
}

void GraphCanvas::mousePressEvent(QMouseEvent* event) {
  last_mouse_ = event->position();
  dragging_ = is_on_minimap_ =
      event->button() == Qt::LeftButton && MinimapRect().contains(last_mouse_);
  if (is_on_minimap_) mouseMoveEvent(event);
  // The right button selects, for the menu that follows.
  if (event->button() == Qt::RightButton)
    state_.Select(SelectionOf(ItemAt(last_mouse_)));
}

void GraphCanvas::mouseMoveEvent(QMouseEvent* event) {
  if (is_on_minimap_) {
    if (!MinimapRect().isEmpty())
      center_ = ToMinimap().inverted().map(event->position());
    return update();
  }
  const QPointF moved = event->position() - last_mouse_;
  if (!dragging_ && moved.manhattanLength() < QApplication::startDragDistance())
    return;
  dragging_ = true;
  setCursor(Qt::ClosedHandCursor);
  center_ -= moved / scale_;
  last_mouse_ = event->position();
  update();
}

void GraphCanvas::mouseReleaseEvent(QMouseEvent* event) {
  unsetCursor();
  if (dragging_ || event->button() != Qt::LeftButton) return;
  state_.Select(SelectionOf(ItemAt(event->position())));
}

void GraphCanvas::mouseDoubleClickEvent(QMouseEvent* event) {
  // What is under the pointer changes, so the release must not select it.
  dragging_ = true;
  if (is_on_minimap_) return;
  const int item = ItemAt(event->position());
  if (item >= 0 && graph_->scopes[item].is_scope()) on_toggle_(item);
}

bool GraphCanvas::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto& help = static_cast<const QHelpEvent&>(*event);
  QString text;
  if (const int item = ItemAt(help.pos()); item >= 0) {
    const int node = graph_->scopes[item].node;
    const int device = graph_->totals[item].device;
    text = node < 0
               ? graph_->scopes[item].path + "\nDouble-click to fold or unfold"
               : graph_->nodes[node].name + '\n' + graph_->nodes[node].op +
                     (device >= 0 ? " on " + graph_->run->devices[device]
                                  : QString());
    text = (QStringList{text} + CostLines(graph_->totals[item])).join('\n');
  }
  QToolTip::showText(help.globalPos(), PlainToolTip(text), this);
  return true;
}

}  // namespace stepscope::gui
