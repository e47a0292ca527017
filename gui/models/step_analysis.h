// What the views show of one traced step, apart from its spans.

#ifndef STEPSCOPE_GUI_MODELS_STEP_ANALYSIS_H_
#define STEPSCOPE_GUI_MODELS_STEP_ANALYSIS_H_

#include <vector>

#include "runtime/trace/spans.h"

namespace stepscope::gui {

struct StepAnalysis {
  // Where the step lies on the run's Timeline.
  TimeRange range;
  // Has an entry for each of Timeline::threads().
  std::vector<int64_t> busy_ns;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_STEP_ANALYSIS_H_
