// Lays a run's traced steps out as a Timeline.

#ifndef STEPSCOPE_GUI_MODELS_TIMELINE_BUILDER_H_
#define STEPSCOPE_GUI_MODELS_TIMELINE_BUILDER_H_

#include "gui/models/step_analysis.h"
#include "gui/models/timeline.h"

namespace stepscope::gui {

// Leaves out the summary, and fills in `steps`. There must be one for each of
// the activity's steps, and at least one.
Timeline BuildTimeline(const proto::Trace& trace, const Activity& activity,
                       std::vector<StepAnalysis>& steps);

// `steps` are those of the timeline.
TimelineSummary SummarizeTimeline(const Activity& activity,
                                  const std::vector<TimeRange>& steps);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_TIMELINE_BUILDER_H_
