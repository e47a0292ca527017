// The stretches of a step in which nothing computes, copies or waits for input,
// and what the host was doing in them.

#ifndef STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_GAPS_H_
#define STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_GAPS_H_

#include <vector>

#include "absl/types/span.h"
#include "runtime/profile/analysis/breakdown.h"

namespace stepscope {

// In order. The time of a call that traces a function is no gap.
std::vector<TimeRange> FindGaps(const StepActivity& step,
                                const CallParts& parts);

struct GapCause {
  // A position in Activity::nodes, or kNoRow where the trace shows nothing.
  int node = kNoRow;
  bool is_launch = false;
  int64_t nanos = 0;
};

// Gives each moment of the gaps, which are in order, to the call of the host
// that began last. That is the innermost call of the thread that is at work.
// The largest cause comes first.
std::vector<GapCause> ExplainGaps(const StepActivity& step,
                                  absl::Span<const TimeRange> gaps);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_GAPS_H_
