// Whether one series of step times is really slower than another, and by how
// much. docs/tuning.md describes both methods.

#ifndef STEPSCOPE_RUNTIME_PROFILE_COMPARE_DIFFERENCE_H_
#define STEPSCOPE_RUNTIME_PROFILE_COMPARE_DIFFERENCE_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/types/span.h"

namespace stepscope {

// Two sessions of one config can differ by this much for as long as they live,
// through where their memory lies. So less is never called a difference.
inline constexpr double kLeastDifference = 0.02;

// Standard normal quantiles, for two-sided intervals.
inline constexpr double k95Percent = 1.960;
inline constexpr double k99Percent = 2.576;

// Later rounds are ignored, because the work grows with the square of the
// number of rounds.
inline constexpr size_t kMaxRounds = 500;

enum class StepVerdict { kTooFewSteps, kNoDifference, kFaster, kSlower };

// "too few steps", "no measurable difference", "faster" or "slower".
std::string_view VerdictName(StepVerdict verdict);

enum class GateResult { kWithinLimit, kOverLimit, kCannotTell };

struct Difference {
  // Whether the second series is faster or slower than the first.
  StepVerdict verdict() const;

  // Which side of `limit` the change is on, beyond doubt. The limit is a
  // fraction, as the change is.
  GateResult Gate(double limit) const;

  // Such as "+12.3% (+8.0% to +16.1%)".
  std::string ToString() const;

  // The median of each series; 0 if the series has no step.
  double first_ms = 0;
  double second_ms = 0;
  // 0.1 if the second series takes a tenth longer than the first.
  double change = 0;
  bool has_interval = false;
  double low = 0;
  double high = 0;
};

// For rounds in which both ran, in a random order. Times that are not positive
// and finite are left out, here and below.
Difference CompareRounds(absl::Span<const double> first,
                         absl::Span<const double> second,
                         double confidence = k99Percent);

struct SeparateRun {
  // The step times, in the order in which the steps ran.
  absl::Span<const double> step_ms;
  // As in proto::Run. Nothing if it was not measured.
  std::optional<double> lost_core_share;
};

// For runs that were made at different times.
Difference CompareSeparateRuns(const SeparateRun& first,
                               const SeparateRun& second);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_COMPARE_DIFFERENCE_H_
