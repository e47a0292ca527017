// What is worth changing in a run, with the evidence. docs/tuning.md lists the
// kinds.

#ifndef STEPSCOPE_RUNTIME_PROFILE_ADVICE_ADVICE_H_
#define STEPSCOPE_RUNTIME_PROFILE_ADVICE_ADVICE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/profile/analysis/activity.h"
#include "runtime/profile/compare/option_changes.h"

namespace stepscope {

struct Finding {
  // Such as "up to 1.20 ms, 30.0% of the step". Empty if nothing is at stake.
  std::string StakeText() const;

  // For scripts, such as "idle_cores".
  std::string kind;
  std::string title;
  // Sentences with the run's own figures.
  std::string evidence;
  std::string remedy;
  // An estimate of the most that there is to gain, either in time or in memory.
  double stake_ms = 0;
  int64_t stake_bytes = 0;
  // The stake as a share of the step's time, or of its peak memory.
  double share = 0;
  // The nodes that matter most to the finding, costliest first.
  std::vector<std::string> nodes;
  // The remedy, if a config can express it.
  std::vector<OptionChange> changes;
};

struct Advice {
  // The largest share first.
  std::vector<Finding> findings;
  // Sentences on what was checked, what bounds the step and how far it is from
  // that bound. Empty if some finding has time at stake.
  std::string summary;
};

Advice Advise(const proto::Run& run, const Activity& activity);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_ADVICE_ADVICE_H_
