// The stages of a run's input pipelines, and the time that each is to blame
// for.

#ifndef STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_INPUT_STAGES_H_
#define STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_INPUT_STAGES_H_

#include <string_view>
#include <vector>

#include "runtime/profile/analysis/activity.h"

namespace stepscope {

struct InputStage {
  // Such as "Iterator::Root::Prefetch::Map", which is the stage "Map".
  std::string_view path;
  std::string_view op;
  // Both are sums over all steps. The stage's own time leaves out that of the
  // stages which it reads, on whichever thread they run.
  double total_ns = 0;
  double own_ns = 0;
};

// The stage with the most time of its own comes first.
std::vector<InputStage> FindInputStages(const Activity& activity);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_INPUT_STAGES_H_
