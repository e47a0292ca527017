// Lays out what is unfolded of a graph. An edge joins the boxes that show its
// two ends, through the frames of any unfolded scopes between them.

#ifndef STEPSCOPE_GUI_MODELS_GRAPH_LAYOUT_H_
#define STEPSCOPE_GUI_MODELS_GRAPH_LAYOUT_H_

#include <QtCore/QRectF>
#include <QtCore/QSizeF>
#include <optional>
#include <set>
#include <vector>

#include "absl/status/statusor.h"
#include "gui/models/dot_layout.h"
#include "gui/models/node_graph.h"

namespace stepscope::gui {

// The most boxes that are drawn at once, apart from unfolded scopes.
inline constexpr int kMaxGraphBoxes = 400;
inline constexpr QSizeF kGraphBoxSize(184, 42);
// In the cost graph, the size of the costliest box.
inline constexpr QSizeF kCostliestBoxSize(330, 116);
// The height of the strip that shows an unfolded scope's name.
inline constexpr double kScopeTitleHeight = 26;

struct GraphLayout {
  struct Box {
    // An index into the graph's scope tree.
    int item = 0;
    QRectF rect;
    bool unfolded = false;
    // Whether it has a neighbour that did not fit.
    bool cut = false;
  };

  // All the graph's edges from one box to another.
  struct Edge {
    // Both are indices into the graph's scope tree.
    int from = 0;
    int to = 0;
    // The number of distinct tensors; 0 if there are only control edges.
    int tensors = 0;
    double bytes = 0;
    // The first tensor's dtype and shape, if known.
    QString shape;
    bool crosses_devices = false;
    bool is_critical = false;
    Route route;
  };

  // Null if the item is not drawn.
  const Box* Find(int item) const;

  // A scope's box comes before the boxes inside it.
  std::vector<Box> boxes;
  std::vector<Edge> edges;
  QRectF bounds;
  // The number of boxes that were left out because they did not fit.
  int left_out = 0;
};

// `unfolded` has items of the graph's scope tree. A graph with more than
// kMaxGraphBoxes boxes, or with very many long edges, is cut down to the
// neighbourhood of item `focus`, or else of its costliest box. Takes up to
// seconds, and may be called from any thread.
absl::StatusOr<GraphLayout> LayOutGraph(const NodeGraph& graph,
                                        const std::set<int>& unfolded,
                                        int focus);

// Chooses the scopes to unfold at first, so that the graph shows more than one
// box but not too many to read.
std::set<int> FirstUnfolded(const NodeGraph& graph);

// Places the label of the edge that passes through `middle`: on its right, or
// else on its left. Returns nothing if both places overlap a rectangle in
// `taken`.
std::optional<QRectF> PlaceEdgeLabel(QPointF middle, QSizeF size,
                                     const std::vector<QRectF>& taken);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_GRAPH_LAYOUT_H_
