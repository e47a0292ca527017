#include "runtime/passes/place/region_verdicts.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "runtime/profile/report/units.h"

namespace stepscope {
namespace {

// How many times faster a device must seem for the call to be clear. More is
// asked of the GPU, because most GPUs are slower than the one whose rates we
// use, and because opening one takes time and memory.
constexpr double kClearForCpu = 2;
constexpr double kClearForGpu = 4;

// The GPU's rates are those of a fast one, so it seldom beats its estimate.
constexpr double kBestCaseRatio = 0.75;

// A region that is a smaller share of the step is not worth measuring.
constexpr double kLeastShare = 0.05;

bool CpuClearlyWins(const RegionTime& time) {
  return kClearForCpu * time.cpu_micros <= time.gpu_micros;
}

bool GpuClearlyWins(const RegionTime& time) {
  return kClearForGpu * time.gpu_micros <= time.cpu_micros;
}

std::string DescribeTimes(const RegionVerdict& verdict) {
  const std::string_view bound =
      verdict.is_lower_bound ? "at least " : "about ";
  return absl::StrCat("should take ", bound,
                      FormatMicros(verdict.time.cpu_micros), " on the CPU and ",
                      bound, FormatMicros(verdict.time.gpu_micros),
                      " on the GPU");
}

}  // namespace

std::string RegionVerdict::Reason() const {
  return absl::StrCat("its region ", DescribeTimes(*this),
                      is_close ? absl::StrCat(", ", kCloseCallWords) : "");
}

RegionVerdicts RegionVerdicts::Judge(const std::vector<RegionTime>& smallest,
                                     const std::vector<RegionTime>& largest) {
  double step_micros = 0;
  for (const RegionTime& time : smallest)
    step_micros += std::min(time.cpu_micros, time.gpu_micros);
  RegionVerdicts verdicts;
  for (size_t i = 0; i < smallest.size(); ++i) {
    const RegionTime& small = smallest[i];
    const RegionTime& large = largest[i];
    const bool is_clear = (CpuClearlyWins(small) && CpuClearlyWins(large)) ||
                          (GpuClearlyWins(small) && GpuClearlyWins(large));
    const bool matters = std::max(large.cpu_micros, large.gpu_micros) >=
                         kLeastShare * step_micros;
    verdicts.regions.push_back(
        {.time = small,
         .is_lower_bound = small != large,
         .is_close = !is_clear && matters,
         .is_on_gpu = small.gpu_micros < small.cpu_micros});
  }
  return verdicts;
}

RegionVerdicts RegionVerdicts::With(CloseCalls close_calls) const {
  RegionVerdicts changed = *this;
  for (RegionVerdict& region : changed.regions) {
    if (!region.is_close) continue;
    region.is_on_gpu = close_calls == CloseCalls::kByEstimate
                           ? region.time.gpu_micros < region.time.cpu_micros
                           : close_calls == CloseCalls::kOnGpu;
  }
  return changed;
}

bool RegionVerdicts::has_close_call() const {
  return std::ranges::any_of(regions, &RegionVerdict::is_close);
}

bool RegionVerdicts::UsesSameDevices(const RegionVerdicts& other) const {
  return std::ranges::equal(regions, other.regions, {},
                            &RegionVerdict::is_on_gpu,
                            &RegionVerdict::is_on_gpu);
}

double RegionVerdicts::LeastGpuMicros() const {
  // The regions may overlap in time, so only the longest one is a bound.
  double micros = 0;
  for (const RegionVerdict& region : regions) {
    if (region.is_close) micros = std::max(micros, region.time.gpu_micros);
  }
  return kBestCaseRatio * micros;
}

std::string RegionVerdicts::Describe() const {
  const int64_t on_gpu =
      std::ranges::count(regions, true, &RegionVerdict::is_on_gpu);
  const int64_t on_cpu = std::ssize(regions) - on_gpu;
  // The work on the GPU, if there is any, is the more telling.
  RegionVerdict total;
  for (const RegionVerdict& region : regions) {
    if (region.is_on_gpu != (on_gpu > 0)) continue;
    total.time.cpu_micros += region.time.cpu_micros;
    total.time.gpu_micros += region.time.gpu_micros;
    total.is_lower_bound |= region.is_lower_bound;
  }
  if (on_gpu > 0 && on_cpu > 0) {
    return absl::StrCat("Of the ", regions.size(),
                        " regions of nodes that may run on either device, ",
                        on_gpu, " ran on the GPU. That work ",
                        DescribeTimes(total), ".");
  }
  return absl::StrCat(
      "The nodes that may run on either device ran on the ",
      on_gpu > 0 ? "GPU" : "CPU", ". They ", DescribeTimes(total), ".",
      on_gpu > 0 ? "" : " Set stepscope.prefer_gpu to put them on the GPU.");
}

}  // namespace stepscope
