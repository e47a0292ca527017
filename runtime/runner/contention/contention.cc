#include "runtime/runner/contention/contention.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>

#include "proto/stepscope/run.pb.h"
#include "runtime/core/machine.h"

namespace stepscope {
namespace {

// A smaller loss leaves most steps alone, and so the median.
constexpr double kNotableShare = 0.1;
// In cores. A machine's own housekeeping takes less.
constexpr double kNotableLoad = 0.15;
// Of a core, or of what the process got. The pools of other calls add to it.
constexpr double kNotableCalls = 0.05;

constexpr std::string_view kOtherRunsNote =
    "Other runs in this daemon took cores from this one while it was timed, so "
    "its steps may be slower than they would be alone.";
constexpr std::string_view kOtherProcessesNote =
    "Other processes took cores from this run while it was timed, so its steps "
    "may be slower than they would be on an idle machine.";

}  // namespace

Contention JudgeContention(const CoreUse& use, int threads, int cores) {
  Contention contention;
  // With cores to spare, threads wait only because the scheduler has put them
  // together. A load that comes in bursts takes whole cores while it lasts.
  const double demand = std::round(use.own + use.waiting);
  if (use.other_processes >= kNotableLoad &&
      demand + std::ceil(use.other_processes) >= cores) {
    const CoreUse taken = {
        .own = use.own, .waiting = std::min(use.waiting, use.other_processes)};
    contention.lost_share = taken.waiting_share();
    contention.by_other_processes = contention.lost_share >= kNotableShare;
  }
  if (use.other_calls > kNotableCalls * std::min(use.own, 1.0)) {
    contention.lost_share = use.waiting_share();
    contention.by_other_runs =
        contention.lost_share >= kNotableShare || threads >= cores;
  }
  return contention;
}

void ReportContention(const CoreMeter& meter, proto::Run& run) {
  const std::optional<CoreUse> use = meter.Read(kNotableShare);
  if (!use) return;
  const Contention contention =
      JudgeContention(*use, run.settings().intra_op_threads(), UsableCores());
  run.set_lost_core_share(contention.lost_share);
  auto& notes = *run.mutable_notes();
  notes.erase(std::remove_if(notes.begin(), notes.end(),
                             [](const std::string& note) {
                               return note == kOtherRunsNote ||
                                      note == kOtherProcessesNote;
                             }),
              notes.end());
  if (contention.by_other_runs) run.add_notes(kOtherRunsNote);
  if (contention.by_other_processes) run.add_notes(kOtherProcessesNote);
}

}  // namespace stepscope
