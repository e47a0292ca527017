// The chain of dependent calls whose times add up to the most: the least that
// a step could take with any number of inter-op threads.

#ifndef STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_CRITICAL_PATH_H_
#define STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_CRITICAL_PATH_H_

#include <cstdint>
#include <vector>

#include "runtime/profile/analysis/activity.h"

namespace stepscope {

struct CriticalPath {
  // Positions in StepActivity::calls, from the first call to the last.
  std::vector<int> calls;
  int64_t duration_ns = 0;
};

// A call depends on the latest call of each of its sources, and on the
// previous call of its own node.
CriticalPath FindCriticalPath(const Activity& activity,
                              const StepActivity& step);

// For each node, how much longer one of its calls could take before the
// critical path would grow. It is -1 for a node with no counted call.
std::vector<int64_t> FindSlackNanos(const Activity& activity,
                                    const StepActivity& step);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_CRITICAL_PATH_H_
