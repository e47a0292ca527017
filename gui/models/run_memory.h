// What each traced step held in memory. Times are measured from the start of
// their step.

#ifndef STEPSCOPE_GUI_MODELS_RUN_MEMORY_H_
#define STEPSCOPE_GUI_MODELS_RUN_MEMORY_H_

#include <vector>

#include "gui/models/lifetimes.h"
#include "gui/models/range_max.h"

namespace stepscope::gui {

// An allocator's use over time, indexed so that the cost of drawing it depends
// on the pixels and not on the number of samples.
class MemoryCurve {
 public:
  explicit MemoryCurve(AllocatorUse use);
  // It holds pointers to its own blocks, so it can be moved but not copied.
  MemoryCurve(MemoryCurve&&) = default;

  const AllocatorUse& use() const { return use_; }
  const Lifetimes& lifetimes() const { return lifetimes_; }
  // Returns the earliest sample with the greatest use between the two times.
  MemorySample MostBetween(double begin_ns, double end_ns) const;

 private:
  AllocatorUse use_;
  RangeMax largest_;
  Lifetimes lifetimes_;
};

struct RunMemory {
  explicit RunMemory(const Activity& activity);

  // For each of RunAnalysis::steps, its allocators with the highest peak first.
  // A step has none if the trace has no tensor sizes.
  std::vector<std::vector<MemoryCurve>> steps;
  // The highest peak of any step.
  int64_t peak_bytes = 0;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_RUN_MEMORY_H_
