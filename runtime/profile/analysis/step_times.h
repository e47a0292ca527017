// Statistics of repeated timings. Results are in the unit of the samples.

#ifndef STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_STEP_TIMES_H_
#define STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_STEP_TIMES_H_

#include <cstdint>

#include "absl/types/span.h"

namespace stepscope {

// All zero if there are no samples.
struct StepTimes {
  int64_t count = 0;
  double min = 0;
  double p10 = 0;
  double median = 0;
  double p90 = 0;
  double p99 = 0;
  double max = 0;
  double mean = 0;
};

// The samples may be in any order; Run::step_ms() can be passed as it is.
StepTimes SummarizeStepTimes(absl::Span<const double> samples);

// `percent` is from 0 to 100. Interpolates between samples as NumPy does by
// default, and gives 0 if there are none.
double Percentile(absl::Span<const double> samples, double percent);
double Median(absl::Span<const double> samples);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_STEP_TIMES_H_
