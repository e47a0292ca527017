// Draws a laid-out graph, its legend and its minimap.

#ifndef STEPSCOPE_GUI_VIEWS_GRAPH_GRAPH_PAINTER_H_
#define STEPSCOPE_GUI_VIEWS_GRAPH_GRAPH_PAINTER_H_

#include <QtGui/QPainter>

#include "gui/views/graph/graph_scene.h"

namespace stepscope::gui {

void PaintGraph(QPainter& painter, const GraphScene& scene);

// `to_map` maps the layout's coordinates to the minimap's place in the view.
void PaintGraphMinimap(QPainter& painter, const GraphScene& scene,
                       const QTransform& to_map);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_GRAPH_GRAPH_PAINTER_H_
