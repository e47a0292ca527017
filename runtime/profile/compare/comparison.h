// Two runs side by side: what was changed, what that did, and what else might
// explain it.

#ifndef STEPSCOPE_RUNTIME_PROFILE_COMPARE_COMPARISON_H_
#define STEPSCOPE_RUNTIME_PROFILE_COMPARE_COMPARISON_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/profile/analysis/activity.h"
#include "runtime/profile/compare/difference.h"
#include "runtime/profile/compare/node_changes.h"

namespace stepscope {

struct SettingChange {
  std::string path;
  // Each value is absent if that run did not set the field.
  std::optional<std::string> first;
  std::optional<std::string> second;
};

struct Comparison {
  // Whether the second run takes more than `percent` longer than the first.
  GateResult Gate(double percent) const;
  // Why the result is not kWithinLimit, and what would settle a doubt.
  std::string GateReason(double percent) const;

  // 0.1 if the second run's peak memory is a tenth higher. Absent unless both
  // peaks are known.
  std::optional<double> PeakChange() const;

  // Whether the second run's peak memory is more than `percent` higher, and why
  // the result is not kWithinLimit.
  GateResult MemoryGate(double percent) const;
  std::string MemoryGateReason(double percent) const;

  // A sentence on whether the outputs agree. Empty if they were not compared.
  std::string OutputsText() const;

  // Such as "Run 4 is slower than run 3".
  std::string Headline() const;
  // A sentence on what the verdict rests on.
  std::string Basis() const;

  proto::RunSummary first;
  proto::RunSummary second;
  // Sorted by path.
  std::vector<SettingChange> settings;
  Difference step;
  // Whether only one side's times are those of traced steps, which are slower.
  bool mixes_traced_times = false;
  // Absent unless the runs, or their repetitions, were made together.
  std::optional<proto::OutputAgreement> outputs;
  // 0 unless the times come from interleaved rounds.
  int rounds = 0;
  // The runs whose steps were compared: these two, or their repetitions.
  int64_t first_timed_run = 0;
  int64_t second_timed_run = 0;
  // Whether the daemon could repeat both runs.
  bool is_repeatable = false;
  // The peak of the fullest allocator in the median traced step; 0 if unknown.
  int64_t first_peak_bytes = 0;
  int64_t second_peak_bytes = 0;
  // Empty unless both runs were traced.
  NodeChanges changes;
  std::vector<std::string> warnings;
};

struct ComparedRun {
  const proto::Run& run;
  const Activity& activity;
};

// `history` is newest first, and is searched for an interleaved repetition of
// the two.
Comparison CompareRuns(
    ComparedRun first, ComparedRun second,
    const google::protobuf::RepeatedPtrField<proto::RunSummary>& history);

// Fails, with the reason, unless the daemon can make the run again.
absl::Status CheckRepeatable(const proto::Run& run);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_COMPARE_COMPARISON_H_
