// Divides a profile into steps: by its step markers, or else by the function
// that is called again and again, or else not at all.

#ifndef STEPSCOPE_RUNTIME_TRACE_IMPORT_PROFILE_STEPS_H_
#define STEPSCOPE_RUNTIME_TRACE_IMPORT_PROFILE_STEPS_H_

#include <string>
#include <vector>

#include "runtime/trace/import/event_meanings.h"

namespace stepscope {

struct ProfileSteps {
  // The steps do not overlap. Each lasts until the next one begins, so that the
  // time between two markers is in a step too, or else until its GPU work ends.
  std::vector<TimeRange> ranges;
  // For each event, its step or kNoRow. GPU work is in the step that launched
  // it.
  std::vector<int> step_of;
  // Says how the steps were found, unless markers gave them.
  std::string note;
};

ProfileSteps FindSteps(const UnderstoodProfile& understood);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_IMPORT_PROFILE_STEPS_H_
