// All that is needed to draw a graph, and what its boxes say.

#ifndef STEPSCOPE_GUI_VIEWS_GRAPH_GRAPH_SCENE_H_
#define STEPSCOPE_GUI_VIEWS_GRAPH_GRAPH_SCENE_H_

#include <QtGui/QTransform>

#include "gui/models/graph_layout.h"
#include "gui/models/view_state.h"

namespace stepscope::gui {

inline constexpr int kGraphLegendHeight = 28;

enum class GraphColoring { kByTime, kByDevice, kByMemory, kByChange };

struct GraphScene {
  // The figure that the colouring shows.
  double Amount(int item) const;
  QString AmountText(double amount) const;
  // The item's figure as text, or "" if it has none.
  QString Figure(int item) const;
  // A node's op, or the size of a scope.
  QString Kind(int item) const;
  bool IsSelected(int item) const;

  const ViewState& state;
  const NodeGraph& graph;
  const GraphLayout& layout;
  GraphColoring coloring = GraphColoring::kByTime;
  // An index into the graph's scope tree, or -1 if nothing is selected.
  int selected_item = -1;
  // For each item, whether the item or a node inside it passes the filter.
  const std::vector<bool>& matches;
  // Maps the layout's coordinates to `area`.
  QTransform transform;
  QRect area;
};

// Lines on the item's ideal time, its slack and its memory, as far as they are
// known.
QStringList CostLines(const NodeGraph::Totals& totals);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_GRAPH_GRAPH_SCENE_H_
