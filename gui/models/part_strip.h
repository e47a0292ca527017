// Which part of the breakdown each moment of a timeline counts for. The totals
// of any range cost O(log(stretches)).

#ifndef STEPSCOPE_GUI_MODELS_PART_STRIP_H_
#define STEPSCOPE_GUI_MODELS_PART_STRIP_H_

#include <array>
#include <cstdint>
#include <vector>

#include "runtime/profile/analysis/breakdown.h"

namespace stepscope::gui {

class PartStrip {
 public:
  // The last entry is for the time that lies in no step.
  using Totals = std::array<int64_t, kStepParts.size() + 1>;
  static constexpr auto kOutside = static_cast<StepPart>(kStepParts.size());

  struct Stretch {
    TimeRange range;
    StepPart part = kOutside;
  };

  // Stretches must come in order.
  void Add(TimeRange range, StepPart part);

  // Returns the longest stretch of one part around that time.
  Stretch At(int64_t time_ns) const;
  Totals Until(int64_t time_ns) const;

 private:
  static constexpr size_t kStretchesPerTotal = 32;

  void Append(int64_t end_ns, StepPart part);
  size_t IndexAt(int64_t time_ns) const;
  int64_t BeginOf(size_t index) const {
    return index == 0 ? 0 : ends_ns_[index - 1];
  }

  std::vector<int64_t> ends_ns_;
  std::vector<StepPart> parts_;
  // The totals before each kStretchesPerTotal-th stretch, and of all stretches.
  std::vector<Totals> totals_;
  Totals all_ = {};
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_PART_STRIP_H_
