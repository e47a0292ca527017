// Draws a traced step. The cost depends on the pixels, not on the spans.

#ifndef STEPSCOPE_GUI_VIEWS_TIMELINE_TIMELINE_PAINTER_H_
#define STEPSCOPE_GUI_VIEWS_TIMELINE_TIMELINE_PAINTER_H_

#include <QtGui/QPainter>
#include <vector>

#include "gui/models/timeline_geometry.h"
#include "gui/models/view_state.h"

namespace stepscope::gui {

// Divides `duration_ns` into a fixed number of equal parts. Returns how busy
// the threads were in each part, from 0 to 1.
std::vector<float> ThreadUtilisation(const Timeline& timeline,
                                     double duration_ns);

struct TimelineScene {
  const ViewState& state;
  const TimelineGeometry& geometry;
  const std::vector<float>& busyness;
  // Each may be null. Arrows go to and from the picked span.
  const Span* picked = nullptr;
  const Span* hovered = nullptr;
  // The range that is selected or being dragged out, if any.
  Selection range;
};

void PaintTimeline(QPainter& painter, const TimelineScene& scene);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_TIMELINE_TIMELINE_PAINTER_H_
