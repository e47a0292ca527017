#include "runtime/profile/compare/difference.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/profile/analysis/step_times.h"
#include "runtime/profile/report/units.h"

namespace stepscope {
namespace {

constexpr size_t kMinSteps = 4;
constexpr size_t kStretches = 10;
// Of a normal distribution, in standard deviations.
constexpr double kInterquartileRange = 1.349;
// A machine's speed moves by up to this factor between runs, and neither run
// shows it. docs/performance.md has the false alarms that it leaves.
constexpr double kHiddenDrift = 1.5;
// What is assumed of a run that does not say.
constexpr double kUnknownLostShare = 0.2;

bool IsTime(double time) { return time > 0 && std::isfinite(time); }

std::vector<double> Times(absl::Span<const double> samples) {
  std::vector<double> times;
  std::ranges::copy_if(samples, std::back_inserter(times), IsTime);
  return times;
}

// How far the logarithm of the step time wanders within a run, as a standard
// deviation.
double Drift(absl::Span<const double> steps) {
  const size_t count = std::min(kStretches, steps.size());
  std::vector<double> levels;
  for (size_t i = 0; i < count; ++i) {
    const size_t begin = i * steps.size() / count;
    const size_t end = (i + 1) * steps.size() / count;
    levels.push_back(std::log(Median(steps.subspan(begin, end - begin))));
  }
  return (Percentile(levels, 75) - Percentile(levels, 25)) /
         kInterquartileRange;
}

// The logarithm of the most that others can have slowed a run. It is more than
// their share, because a thread without a core holds up those that wait for it.
double ContentionAllowance(const SeparateRun& run) {
  const double share = run.lost_core_share.value_or(kUnknownLostShare);
  return share > 0 ? -3 * std::log1p(-std::min(share, 0.99)) : 0;
}

double NthSmallest(std::vector<double>& values, size_t n) {
  std::ranges::nth_element(values, values.begin() + n);
  return values[n];
}

}  // namespace

std::string_view VerdictName(StepVerdict verdict) {
  switch (verdict) {
    case StepVerdict::kTooFewSteps:
      return "too few steps";
    case StepVerdict::kNoDifference:
      return "no measurable difference";
    case StepVerdict::kFaster:
      return "faster";
    case StepVerdict::kSlower:
      break;
  }
  return "slower";
}

StepVerdict Difference::verdict() const {
  if (!has_interval) return StepVerdict::kTooFewSteps;
  if (low > 0 && change >= kLeastDifference) return StepVerdict::kSlower;
  if (high < 0 && change <= -kLeastDifference) return StepVerdict::kFaster;
  return StepVerdict::kNoDifference;
}

GateResult Difference::Gate(double limit) const {
  if (!has_interval) return GateResult::kCannotTell;
  if (std::min(low, change - kLeastDifference) > limit)
    return GateResult::kOverLimit;
  return std::max(high, change + kLeastDifference) <= limit
             ? GateResult::kWithinLimit
             : GateResult::kCannotTell;
}

std::string Difference::ToString() const {
  if (!has_interval) return FormatChange(change);
  return absl::StrCat(FormatChange(change), " (", FormatChange(low), " to ",
                      FormatChange(high), ")");
}

// The Hodges-Lehmann estimate, and the interval of Wilcoxon's signed-rank test.
// Both are order statistics of the means of all pairs of log ratios.
Difference CompareRounds(absl::Span<const double> first,
                         absl::Span<const double> second, double confidence) {
  Difference difference{Median(Times(first)), Median(Times(second))};
  std::vector<double> ratios;
  for (size_t i = 0; i < std::min({first.size(), second.size(), kMaxRounds});
       ++i) {
    if (IsTime(first[i]) && IsTime(second[i]))
      ratios.push_back(std::log(second[i]) - std::log(first[i]));
  }
  if (ratios.empty()) return difference;
  std::vector<double> means;
  for (size_t i = 0; i < ratios.size(); ++i) {
    for (size_t j = 0; j <= i; ++j)
      means.push_back((ratios[i] + ratios[j]) / 2);
  }
  const size_t last = means.size() - 1;
  difference.change = std::expm1(
      (NthSmallest(means, last / 2) + NthSmallest(means, (last + 1) / 2)) / 2);

  const auto n = static_cast<double>(ratios.size());
  const double outside =
      n * (n + 1) / 4 - confidence * std::sqrt(n * (n + 1) * (2 * n + 1) / 24) -
      0.5;
  if (outside < 0) return difference;
  const auto rank = static_cast<size_t>(outside);
  difference.has_interval = true;
  difference.low = std::expm1(NthSmallest(means, rank));
  difference.high = std::expm1(NthSmallest(means, last - rank));
  return difference;
}

// More steps do not average a machine's slow spells away, since one may last
// for a whole run. So each run counts as a single draw from its own drift.
Difference CompareSeparateRuns(const SeparateRun& first,
                               const SeparateRun& second) {
  const std::vector<double> a = Times(first.step_ms);
  const std::vector<double> b = Times(second.step_ms);
  Difference difference{Median(a), Median(b)};
  if (a.empty() || b.empty()) return difference;
  const double ratio =
      std::log(difference.second_ms) - std::log(difference.first_ms);
  difference.change = std::expm1(ratio);
  if (std::min(a.size(), b.size()) < kMinSteps) return difference;
  const double margin = std::max(k99Percent * std::hypot(Drift(a), Drift(b)),
                                 std::log(kHiddenDrift));
  difference.has_interval = true;
  difference.low = std::expm1(ratio - margin - ContentionAllowance(second));
  difference.high = std::expm1(ratio + margin + ContentionAllowance(first));
  return difference;
}

}  // namespace stepscope
