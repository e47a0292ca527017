// Draws the traced steps. The cost depends on the pixels, not on the spans.

#ifndef STEPSCOPE_GUI_VIEWS_TIMELINE_TIMELINE_PAINTER_H_
#define STEPSCOPE_GUI_VIEWS_TIMELINE_TIMELINE_PAINTER_H_

#include <QtGui/QPainter>

#include "gui/views/timeline/timeline_scene.h"

namespace stepscope::gui {

void PaintTimeline(QPainter& painter, const TimelineScene& scene);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_TIMELINE_TIMELINE_PAINTER_H_
