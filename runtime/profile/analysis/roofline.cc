#include "runtime/profile/analysis/roofline.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "proto/stepscope/run.pb.h"

namespace stepscope {

bool IsGpu(std::string_view device) {
  return absl::StrContains(device, "GPU:");
}

std::optional<double> ShareOfPeak(const proto::Run& run, const NodeRow& row) {
  const proto::PeakSpeeds& peaks = run.gpu_peaks();
  if (!IsGpu(row.device) || peaks.flops_per_second() <= 0 ||
      peaks.bytes_per_second() <= 0 || row.time_us <= 0 ||
      row.bytes_accessed <= 0)
    return std::nullopt;
  const double seconds = std::max(
      static_cast<double>(row.flops) / peaks.flops_per_second(),
      static_cast<double>(row.bytes_accessed) / peaks.bytes_per_second());
  return seconds * 1e6 / row.time_us;
}

}  // namespace stepscope
