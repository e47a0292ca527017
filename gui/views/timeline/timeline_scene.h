// All that is needed to draw a timeline.

#ifndef STEPSCOPE_GUI_VIEWS_TIMELINE_TIMELINE_SCENE_H_
#define STEPSCOPE_GUI_VIEWS_TIMELINE_TIMELINE_SCENE_H_

#include "gui/models/timeline_geometry.h"
#include "gui/models/view_state.h"

namespace stepscope::gui {

// The most that the fullest allocator held between two times of the timeline.
inline int64_t MostBytesBetween(const RunMemory& memory,
                                const Timeline& timeline, double begin_ns,
                                double end_ns) {
  const int step = timeline.StepAt(begin_ns);
  if (memory.steps[step].empty()) return 0;
  const auto origin = static_cast<double>(timeline.steps[step].begin_ns);
  return memory.steps[step]
      .front()
      .MostBetween(begin_ns - origin, end_ns - origin)
      .bytes;
}

struct TimelineScene {
  const ViewState& state;
  const TimelineGeometry& geometry;
  // The run whose op types choose the colours. Two timelines that are compared
  // share it.
  const RunAnalysis& palette;
  // The steps that are drawn. The extent may be longer, to match another run's.
  TimeRange shown;
  // Each may be null. Arrows go to and from the picked span.
  const RunMemory* memory = nullptr;
  const Span* picked = nullptr;
  const Span* hovered = nullptr;
  // The range that is selected or being dragged out, if any.
  Selection range;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_TIMELINE_TIMELINE_SCENE_H_
