// Draws what lies above a timeline's lanes: the minimap, the ruler, the steps
// and their breakdown.

#ifndef STEPSCOPE_GUI_VIEWS_TIMELINE_TIMELINE_HEADER_H_
#define STEPSCOPE_GUI_VIEWS_TIMELINE_TIMELINE_HEADER_H_

#include <QtGui/QPainter>

#include "gui/views/timeline/timeline_scene.h"

namespace stepscope::gui {

void PaintTimelineHeader(QPainter& painter, const TimelineScene& scene);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_TIMELINE_TIMELINE_HEADER_H_
