// Chooses the part of a run's graph that can be laid out in good time, and has
// Graphviz lay it out. Constants are left out. Graphviz sees numbers only,
// never a node's name.

#ifndef STEPSCOPE_GUI_MODELS_GRAPH_LAYOUT_H_
#define STEPSCOPE_GUI_MODELS_GRAPH_LAYOUT_H_

#include <QtCore/QPointF>
#include <QtCore/QRectF>
#include <QtCore/QSizeF>
#include <vector>

#include "absl/status/statusor.h"
#include "gui/models/run_analysis.h"

namespace stepscope::gui {

inline constexpr int kMaxGraphNodes = 400;
inline constexpr QSizeF kGraphNodeSize(176, 42);

inline bool IsDrawnInGraph(const NodeProfile& node) {
  return node.op != "Const";
}

struct GraphLayout {
  struct Box {
    // Into RunAnalysis::nodes.
    int node = 0;
    QRectF rect;
    // Whether it has a neighbour that did not fit.
    bool cut = false;
  };
  struct Edge {
    int from = 0;
    int to = 0;
    // A start and then three points for each cubic Bezier segment.
    std::vector<QPointF> curve;
    // The arrow reaches from the end of the curve to here.
    QPointF tip;
  };

  std::vector<Box> boxes;
  std::vector<Edge> edges;
  QRectF bounds;
  // Not counting constants.
  int total_nodes = 0;
  // The node whose neighbourhood this is; -1 if it is the whole graph.
  int focus = -1;
};

// A graph with more than kMaxGraphNodes nodes, or with very many long edges, is
// cut down to the neighbourhood of node `focus`, or of the costliest node if
// that is -1. Takes up to seconds, and may be called from any thread.
absl::StatusOr<GraphLayout> LayOutGraph(const RunAnalysis& run, int focus);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_GRAPH_LAYOUT_H_
