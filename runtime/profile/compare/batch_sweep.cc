#include "runtime/profile/compare/batch_sweep.h"

#include "runtime/profile/analysis/memory_use.h"
#include "runtime/profile/analysis/step_times.h"

namespace stepscope {

BatchResult BatchResult::Of(const proto::Run& run) {
  const StepTimes times = SummarizeStepTimes(run.step_ms());
  return {run.batch_size(), run.summary().run_id(), times.median, times.p90,
          FullestAllocator(run, ReadActivity(run)).peak.bytes};
}

}  // namespace stepscope
