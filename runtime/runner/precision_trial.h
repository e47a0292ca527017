// Measures what lower precision would do to a model's outputs, so that advice
// can give the price beside the gain.

#ifndef STEPSCOPE_RUNTIME_RUNNER_PRECISION_TRIAL_H_
#define STEPSCOPE_RUNTIME_RUNNER_PRECISION_TRIAL_H_

#include "runtime/runner/workload.h"

namespace stepscope {

// Sets the run's `lower_precision` if a GPU ran large float32 convolutions or
// matmuls in it. This runs the first step in up to three new sessions, one
// after another. If any of them fails, the run stays as it is.
void TryLowerPrecision(Workload& workload, const Settings& settings,
                       int64_t batch_size, Allocator& allocator,
                       Progress& progress, proto::Run& run);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_PRECISION_TRIAL_H_
