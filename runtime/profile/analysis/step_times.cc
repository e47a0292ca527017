#include "runtime/profile/analysis/step_times.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace stepscope {
namespace {

std::vector<double> Sorted(absl::Span<const double> samples) {
  std::vector<double> sorted(samples.begin(), samples.end());
  std::ranges::sort(sorted);
  return sorted;
}

double PercentileOfSorted(const std::vector<double>& sorted, double percent) {
  const size_t last = sorted.size() - 1;
  const double rank = std::clamp(percent, 0.0, 100.0) / 100 * last;
  const auto below = static_cast<size_t>(rank);
  return std::lerp(sorted[below], sorted[std::min(below + 1, last)],
                   rank - below);
}

}  // namespace

StepTimes SummarizeStepTimes(absl::Span<const double> samples) {
  if (samples.empty()) return {};
  const std::vector<double> sorted = Sorted(samples);
  return {.count = std::ssize(sorted),
          .min = sorted.front(),
          .p10 = PercentileOfSorted(sorted, 10),
          .median = PercentileOfSorted(sorted, 50),
          .p90 = PercentileOfSorted(sorted, 90),
          .p99 = PercentileOfSorted(sorted, 99),
          .max = sorted.back(),
          .mean = std::reduce(sorted.begin(), sorted.end()) / sorted.size()};
}

double Percentile(absl::Span<const double> samples, double percent) {
  return samples.empty() ? 0 : PercentileOfSorted(Sorted(samples), percent);
}

double Median(absl::Span<const double> samples) {
  return Percentile(samples, 50);
}

}  // namespace stepscope
