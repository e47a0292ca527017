// Draws a laid-out graph and its legend.

#ifndef STEPSCOPE_GUI_VIEWS_GRAPH_GRAPH_PAINTER_H_
#define STEPSCOPE_GUI_VIEWS_GRAPH_GRAPH_PAINTER_H_

#include <QtGui/QPainter>
#include <QtGui/QTransform>

#include "gui/models/graph_layout.h"
#include "gui/models/view_state.h"

namespace stepscope::gui {

inline constexpr int kGraphLegendHeight = 28;

enum class GraphColoring { kByTime, kByDevice, kByMemory };

struct GraphScene {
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

void PaintGraph(QPainter& painter, const GraphScene& scene);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_GRAPH_GRAPH_PAINTER_H_
