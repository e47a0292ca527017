// Has Graphviz place boxes and route arrows between them, from top to bottom.
// It sees numbers only, never a node's name.

#ifndef STEPSCOPE_GUI_MODELS_DOT_LAYOUT_H_
#define STEPSCOPE_GUI_MODELS_DOT_LAYOUT_H_

#include <QtCore/QPointF>
#include <QtCore/QRectF>
#include <QtCore/QSizeF>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace stepscope::gui {

struct Route {
  // A start and then three points for each cubic Bezier segment. Empty if the
  // arrow could not be routed.
  std::vector<QPointF> curve;
  // The arrow's head reaches from the end of the curve to here.
  QPointF tip;
};

// The top left corner is at the origin.
struct DotLayout {
  std::vector<QRectF> boxes;
  std::vector<Route> routes;
  QSizeF size;
};

// An arrow is a pair of indices into `boxes`. Thread-safe.
absl::StatusOr<DotLayout> LayOutWithDot(
    const std::vector<QSizeF>& boxes,
    const std::vector<std::pair<int, int>>& arrows);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_DOT_LAYOUT_H_
