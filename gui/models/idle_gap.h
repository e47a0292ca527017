// Says what a gap on the timeline was waiting for.

#ifndef STEPSCOPE_GUI_MODELS_IDLE_GAP_H_
#define STEPSCOPE_GUI_MODELS_IDLE_GAP_H_

#include <vector>

#include "gui/models/run_analysis.h"
#include "runtime/profile/analysis/gaps.h"

namespace stepscope::gui {

struct IdleGap {
  // The call that ends the gap. Null if the step ends first.
  const Span* next = nullptr;
  // Of that call's inputs and its launch, the last to finish. Null if all had
  // finished before the gap, or if the trace does not tell.
  const Span* awaited = nullptr;
  // What the host's threads were doing, largest first.
  std::vector<GapCause> host;
};

// `range` lies within one step. `lane` is -1 for a gap in all lanes.
IdleGap ExplainIdleGap(const RunAnalysis& run, TimeRange range, int lane);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_IDLE_GAP_H_
