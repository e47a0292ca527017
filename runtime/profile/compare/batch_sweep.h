// What one model does at several batch sizes.

#ifndef STEPSCOPE_RUNTIME_PROFILE_COMPARE_BATCH_SWEEP_H_
#define STEPSCOPE_RUNTIME_PROFILE_COMPARE_BATCH_SWEEP_H_

#include <cstdint>
#include <string>

#include "proto/stepscope/run.pb.h"

namespace stepscope {

struct BatchResult {
  static BatchResult Of(const proto::Run& run);

  double examples_per_second() const {
    return step_ms > 0 ? 1e3 * static_cast<double>(batch_size) / step_ms : 0;
  }

  int64_t batch_size = 0;
  int64_t run_id = 0;
  // Both are of the untraced steps.
  double step_ms = 0;
  double p90_step_ms = 0;
  // As in Comparison.
  int64_t peak_bytes = 0;
  // Why this batch size could not run. The figures are then 0.
  std::string error;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_COMPARE_BATCH_SWEEP_H_
