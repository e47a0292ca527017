// Labels a graph that is zoomed out too far for the text in its boxes. As on a
// map, the labels keep their size, and the most important ones get the room.

#ifndef STEPSCOPE_GUI_VIEWS_GRAPH_GRAPH_LABELS_H_
#define STEPSCOPE_GUI_VIEWS_GRAPH_GRAPH_LABELS_H_

#include <QtGui/QPainter>

#include "gui/views/graph/graph_scene.h"

namespace stepscope::gui {

struct GraphLabel {
  // An index into the graph's scope tree.
  int item = 0;
  QString text;
  // In the view's coordinates. No two labels overlap.
  QRectF rect;
};

std::vector<GraphLabel> PlaceGraphLabels(const GraphScene& scene,
                                         const QFontMetrics& metrics);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_GRAPH_GRAPH_LABELS_H_
