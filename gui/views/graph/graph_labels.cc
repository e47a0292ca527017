#include "gui/views/graph/graph_labels.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace stepscope::gui {
namespace {

constexpr int kMaxLabelWidth = 170;
constexpr int kPadding = 3;
// A box of this width has its label inside. A label may cover a box that is
// narrower than the second, since nobody would take it for that box's.
constexpr int kRoomyWidth = 64;
constexpr int kTinyWidth = 12;

}  // namespace

std::vector<GraphLabel> PlaceGraphLabels(const GraphScene& scene,
                                         const QFontMetrics& metrics) {
  const QRectF view = scene.area.adjusted(0, 0, 0, -kGraphLegendHeight);
  std::vector<const GraphLayout::Box*> boxes;
  for (const GraphLayout::Box& box : scene.layout.boxes) {
    if (scene.transform.mapRect(box.rect).intersects(view))
      boxes.push_back(&box);
  }
  std::ranges::stable_sort(
      boxes, std::greater<>(), [&](const GraphLayout::Box* box) {
        const NodeGraph::Totals& totals = scene.graph.totals[box->item];
        return std::tuple(scene.IsSelected(box->item),
                          static_cast<bool>(scene.matches[box->item]),
                          box->unfolded, totals.unsupported_nodes,
                          std::abs(scene.Amount(box->item)), totals.nodes);
      });
  std::vector<GraphLabel> labels;
  for (const GraphLayout::Box* box : boxes) {
    const ScopeTree::Item& item = scene.graph.scopes[box->item];
    const QRectF shown = scene.transform.mapRect(box->rect) & view;
    const bool is_inside = !box->unfolded && shown.width() >= kRoomyWidth;
    const QString figure =
        scene.Figure(box->item).isEmpty() ? "" : "  " + scene.Figure(box->item);
    const int room = is_inside ? qRound(shown.width()) - 2 * kPadding -
                                     metrics.horizontalAdvance(figure)
                               : kMaxLabelWidth;
    const QString text =
        (metrics.elidedText(item.is_scope() && item.repeats == 0
                                ? item.label
                                : scene.Kind(box->item),
                            Qt::ElideMiddle, room) +
         figure)
            .trimmed();
    QRectF rect(0, 0, metrics.horizontalAdvance(text) + 2 * kPadding,
                metrics.height());
    const auto try_at = [&](QPointF top_left) {
      rect.moveTopLeft(top_left);
      const auto covers = [&](const GraphLayout::Box* other) {
        const QRectF place = scene.transform.mapRect(other->rect);
        return other != box && !other->unfolded && place.width() > kTinyWidth &&
               place.intersects(rect);
      };
      const bool is_free =
          view.contains(rect) &&
          (is_inside || std::ranges::none_of(boxes, covers)) &&
          std::ranges::none_of(labels, [&](const GraphLabel& other) {
            return other.rect.intersects(rect);
          });
      if (is_free) labels.push_back({box->item, text, rect});
      return is_free;
    };
    const double top = shown.center().y() - rect.height() / 2;
    if (box->unfolded) {
      if (!try_at({shown.left() - rect.width() - kPadding, shown.top()}))
        try_at(shown.topLeft());
    } else if (is_inside) {
      try_at({shown.center().x() - rect.width() / 2, top});
    } else if (!try_at({shown.right() + kPadding, top})) {
      try_at({shown.left() - rect.width() - kPadding, top});
    }
  }
  return labels;
}

}  // namespace stepscope::gui
