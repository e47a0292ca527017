// One traced step in the form that the timeline and the memory view draw.

#ifndef STEPSCOPE_GUI_MODELS_STEP_ANALYSIS_H_
#define STEPSCOPE_GUI_MODELS_STEP_ANALYSIS_H_

#include <vector>

#include "gui/models/range_max.h"
#include "gui/models/timeline.h"
#include "runtime/profile/analysis/memory_use.h"

namespace stepscope::gui {

// An allocator's use over time, indexed so that the cost of drawing it depends
// on the pixels and not on the number of samples.
class MemoryCurve {
 public:
  explicit MemoryCurve(AllocatorUse use);

  const AllocatorUse& use() const { return use_; }
  // Returns the earliest sample with the greatest use between the two times.
  MemorySample MostBetween(double begin_ns, double end_ns) const;

 private:
  AllocatorUse use_;
  RangeMax largest_;
};

struct StepAnalysis {
  Timeline timeline;
  // The highest peak first. Empty if the trace has no tensor sizes.
  std::vector<MemoryCurve> memory;
};

StepAnalysis AnalyseStep(const Activity& activity, const StepActivity& step);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_STEP_ANALYSIS_H_
