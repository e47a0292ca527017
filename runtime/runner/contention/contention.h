// Whether other runs or other processes took a run's cores while it was timed.

#ifndef STEPSCOPE_RUNTIME_RUNNER_CONTENTION_CONTENTION_H_
#define STEPSCOPE_RUNTIME_RUNNER_CONTENTION_CONTENTION_H_

#include "runtime/runner/contention/core_meter.h"

namespace stepscope {

namespace proto {
class Run;
}

struct Contention {
  // The share of the core time that the run asked for, and that others had.
  double lost_share = 0;
  // Each flag is set only if the loss is large enough to tell the user of.
  bool by_other_runs = false;
  bool by_other_processes = false;
};

// `threads` is how many the run may keep busy, and `cores` how many there are.
// Threads that wait for each other are no contention.
Contention JudgeContention(const CoreUse& use, int threads, int cores);

// Sets the run's lost_core_share and its notes on contention, replacing any
// earlier notes of that kind. `meter` has been running while the run was timed.
void ReportContention(const CoreMeter& meter, proto::Run& run);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_CONTENTION_CONTENTION_H_
