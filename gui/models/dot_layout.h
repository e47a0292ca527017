// Has Graphviz place boxes in nested frames and route arrows between them, from
// top to bottom. It sees numbers only, never a node's name.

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

struct DotGraph {
  static constexpr int kNoFrame = -1;

  struct Box {
    QSizeF size;
    // The innermost frame around the box.
    int frame = kNoFrame;
  };

  std::vector<Box> boxes;
  // For each frame, the earlier frame that it lies in. No frame may be empty.
  std::vector<int> frames;
  // Each is a pair of indices into `boxes`.
  std::vector<std::pair<int, int>> arrows;
};

// The top left corner is at the origin.
struct DotLayout {
  std::vector<QRectF> boxes;
  // Each has room for a title at its top.
  std::vector<QRectF> frames;
  std::vector<Route> routes;
  QSizeF size;
};

// Thread-safe.
absl::StatusOr<DotLayout> LayOutWithDot(const DotGraph& input);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_DOT_LAYOUT_H_
