#include "runtime/runner/measure.h"

#include <algorithm>
#include <optional>

#include "runtime/core/status_macros.h"
#include "runtime/runner/contention/contention.h"
#include "runtime/trace/export/export_size.h"
#include "runtime/trace/import/run_metadata_import.h"

namespace stepscope {
namespace {

using tensorflow::RunOptions;

// Keeps a run to a size that a client can hold, even one that asks for the
// traces as RunMetadata.
constexpr size_t kMaxTraceBytes = size_t{256} << 20;

absl::Status CheckStepCount(std::string_view kind, int count, int most) {
  if (count >= 0 && count <= most) return absl::OkStatus();
  return InvalidArgument("the number of ", kind, " steps must be from 0 to ",
                         most, ", not ", count);
}

// The first traced step also gives the plan and any partition graphs, which all
// steps share. Returns the step's size as RunMetadata.
absl::StatusOr<size_t> TraceStep(StartedRun& started, Progress& progress) {
  proto::Run& run = started.run;
  RunOptions traced = started.settings.run_options;
  const bool is_first = run.traced_steps().empty();
  if (traced.trace_level() == RunOptions::NO_TRACE)
    traced.set_trace_level(RunOptions::FULL_TRACE);
  if (!is_first) traced.clear_output_partition_graphs();
  proto::TracedStep& step = *run.add_traced_steps();
  std::string replay_note;
  ASSIGN_OR_RETURN(
      const double milliseconds,
      started.TimeStep({.run_options = &traced,
                        .metadata = step.mutable_metadata(),
                        .omits_step_stats = true,
                        .trace = run.mutable_trace(),
                        .plan_report = is_first ? run.mutable_plan() : nullptr,
                        .replay_note = &replay_note}));
  progress.CountStep();
  if (is_first && !replay_note.empty()) run.add_notes(replay_note);
  step.set_step_ms(milliseconds);
  // A TensorFlow server fills in only the metadata.
  if (run.trace().steps_size() < run.traced_steps_size())
    ImportRunMetadata({&step.metadata()}, run.plan(), *run.mutable_trace());
  step.mutable_metadata()->clear_step_stats();
  step.mutable_metadata()->clear_cost_graph();
  return EstimateStepStatsBytes(run.trace(), *run.trace().steps().rbegin());
}

// `bytes` is the size of the steps that have been traced so far.
absl::Status TraceSteps(int count, size_t bytes, StartedRun& started,
                        Progress& progress) {
  proto::Run& run = started.run;
  if (started.settings.forbids_tracing) {
    run.add_notes(
        "No step was traced, because run_options.trace_level is NO_TRACE.");
    return absl::OkStatus();
  }
  progress.BeginPhase("Tracing");

  for (int i = 0; i < count; ++i) {
    if (bytes > kMaxTraceBytes) {
      run.add_notes(absl::StrCat("Only ", run.traced_steps_size(),
                                 " steps were traced, because their traces "
                                 "reached the limit of ",
                                 kMaxTraceBytes >> 20, " MiB."));
      break;
    }
    ASSIGN_OR_RETURN(const size_t added, TraceStep(started, progress));
    bytes += added;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status StepCounts::Check() const {
  RETURN_IF_ERROR(CheckStepCount("warm-up", warmup, kMaxWarmupSteps));
  RETURN_IF_ERROR(CheckStepCount("timed", timed, kMaxTimedSteps));
  return CheckStepCount("traced", traced, kMaxTracedSteps);
}

absl::Status MeasureSteps(const StepCounts& counts, StartedRun& started,
                          Progress& progress) {
  if (counts.warmup > 0) progress.BeginPhase("Warming up");
  for (int i = 0; i < counts.warmup; ++i) {
    RETURN_IF_ERROR(started.TimeUntracedStep().status());
    progress.CountStep();
  }

  if (counts.timed > 0) progress.BeginPhase("Timing");
  const int64_t period = started.settings.timeline_period;
  size_t bytes = 0;
  // A server's own work would pass for that of another process.
  std::optional<CoreMeter> meter;
  if (counts.timed > 0 && !started.engine->devices().empty()) meter.emplace();
  for (int i = 1; i <= counts.timed; ++i) {
    // A traced step takes longer, so it stays out of the step times.
    if (period > 0 && i % period == 0 && bytes <= kMaxTraceBytes) {
      ASSIGN_OR_RETURN(const size_t added, TraceStep(started, progress));
      bytes += added;
      continue;
    }
    ASSIGN_OR_RETURN(const double milliseconds, started.TimeUntracedStep());
    started.run.add_step_ms(milliseconds);
    progress.CountStep();
  }
  if (meter) ReportContention(*meter, started.run);

  if (counts.traced == 0) return absl::OkStatus();
  return TraceSteps(counts.traced, bytes, started, progress);
}

}  // namespace stepscope
