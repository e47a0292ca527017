// What bounds a step about which there is no finding.

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "runtime/profile/advice/evidence.h"
#include "runtime/profile/analysis/roofline.h"
#include "runtime/profile/report/units.h"

namespace stepscope {
namespace {

// The least time that the nodes would take, each at its device's measured
// peaks. Returns 0 if any peak is unknown.
double MicrosAtPeaks(const Evidence& evidence, double& arithmetic_us) {
  double micros = 0;
  for (const NodeRow& row : evidence.table.nodes) {
    const proto::PeakSpeeds& peaks =
        IsGpu(row.device) ? evidence.run.gpu_peaks() : evidence.run.peaks();
    if (peaks.flops_per_second() <= 0 || peaks.bytes_per_second() <= 0)
      return 0;
    const double computing =
        1e6 * static_cast<double>(row.flops) / peaks.flops_per_second();
    // Data that stays in a cache moves faster than the memory's peak.
    const double moving =
        std::min(1e6 * static_cast<double>(row.bytes_accessed) /
                     peaks.bytes_per_second(),
                 row.time_us);
    micros += std::max(computing, moving);
    if (computing > moving) arithmetic_us += computing;
  }
  return micros;
}

}  // namespace

std::string DescribeBound(const Evidence& evidence) {
  const Breakdown& breakdown = evidence.breakdown;
  const OpRow& top = evidence.table.ops.front();
  const std::string ops = absl::StrCat(
      "Ops compute for ", FormatShare(breakdown.share(StepPart::kCompute)),
      " of the traced step, and ", top.op, " has ", FormatShare(top.share),
      " of their time.");
  double arithmetic_us = 0;
  const double least_us = MicrosAtPeaks(evidence, arithmetic_us);
  if (least_us <= 0) {
    return absl::StrCat(
        ops, " Without changing the ops, the step could shrink from ",
        FormatMillis(breakdown.step_ms), " to no less than ",
        FormatMillis(breakdown.ms(StepPart::kCompute)), ".");
  }
  const double ratio = evidence.real_step_us() / least_us;
  // So far from both peaks, neither is what the step waits for.
  constexpr double kFarFromPeaks = 10;
  return absl::StrFormat(
      "%s The step is bound by %s: at the measured peaks its ops would take "
      "%s, "
      "and it takes %.1f times that.",
      ops,
      ratio > kFarFromPeaks           ? "the fixed costs of its calls"
      : 2 * arithmetic_us >= least_us ? "arithmetic"
                                      : "memory traffic",
      FormatMicros(least_us), ratio);
}

}  // namespace stepscope
