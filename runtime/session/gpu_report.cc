#include "runtime/session/gpu_report.h"

namespace stepscope {
namespace {

std::string DescribeReplay(const GpuTotals& totals, bool may_replay) {
  if (totals.launches == 0) return "Warm steps launch no GPU kernel.";
  if (totals.replays == 0) {
    return absl::StrCat("Steps do not replay as a CUDA graph",
                        may_replay ? "" : ", because disable_gpu_replay is set",
                        ".");
  }
  const std::string graphs = totals.replays == 1
                                 ? "one CUDA graph"
                                 : absl::StrCat(totals.replays, " CUDA graphs");
  if (totals.replayed_launches == totals.launches)
    return absl::StrCat("Warm steps replay as ", graphs, ".");
  return absl::StrCat("Of a warm step's ", totals.launches, " GPU launches, ",
                      totals.replayed_launches, " replay in ", graphs, ".");
}

}  // namespace

GpuStepReport ReportGpuStep(const PlanRegions& regions, GpuStepLog& log) {
  const GpuTotals& totals = log.totals();
  GpuStepReport report = {
      .uses_gpu = true,
      .launches = totals.launches,
      .host_waits = totals.host_waits,
      .bytes_moved = totals.bytes_moved,
      .bytes_moved_outside_contractions =
          totals.bytes_moved - totals.contraction_bytes,
      .replayed =
          totals.replays > 0 && totals.replayed_launches == totals.launches,
      .notes = {DescribeReplay(totals, regions.replays)}};
  for (const std::string& note : regions.notes) log.Note(note);
  report.notes.insert(report.notes.end(), log.notes().begin(),
                      log.notes().end());
  return report;
}

std::vector<std::string> FallbacksOf(const GpuStepReport& report) {
  return {report.notes.begin() + (report.replayed ? 1 : 0), report.notes.end()};
}

}  // namespace stepscope
