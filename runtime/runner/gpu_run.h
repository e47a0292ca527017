// What a run does only if its session has used a GPU.

#ifndef STEPSCOPE_RUNTIME_RUNNER_GPU_RUN_H_
#define STEPSCOPE_RUNTIME_RUNNER_GPU_RUN_H_

#include "runtime/runner/started_run.h"

namespace stepscope {

// Moves the large feeds to pinned memory, where there is room, and notes that
// in the run. No step may be running.
void PinLargeFeeds(StartedRun& started);

// Sets the run's GPU peaks, or notes why they are missing. The first call in a
// process measures them, so no step should be timed meanwhile.
void AddGpuPeaks(StartedRun& started);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_GPU_RUN_H_
