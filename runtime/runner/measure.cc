#include "runtime/runner/measure.h"

#include <algorithm>
#include <optional>

#include "runtime/core/status_macros.h"
#include "runtime/runner/contention/contention.h"
#include "runtime/runner/gpu_run.h"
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

// What the traced steps so far have in common.
struct TraceTally {
  // Their size as RunMetadata.
  size_t bytes = 0;
  bool all_replayed = true;
};

// The first traced step also gives the plan and any partition graphs, which all
// steps share.
absl::Status TraceStep(StartedRun& started, TraceTally& tally,
                       Progress& progress) {
  proto::Run& run = started.run;
  RunOptions traced = started.settings.run_options;
  const bool is_first = run.traced_steps().empty();
  if (traced.trace_level() == RunOptions::NO_TRACE)
    traced.set_trace_level(RunOptions::FULL_TRACE);
  if (!is_first) traced.clear_output_partition_graphs();
  proto::TracedStep& step = *run.add_traced_steps();
  GpuStepReport gpu;
  ASSIGN_OR_RETURN(
      const double milliseconds,
      started.TimeStep({.run_options = &traced,
                        .metadata = step.mutable_metadata(),
                        .omits_step_stats = true,
                        .trace = run.mutable_trace(),
                        .plan_report = is_first ? run.mutable_plan() : nullptr,
                        .gpu = &gpu}));
  progress.CountStep();
  tally.all_replayed &= gpu.replayed;
  step.set_step_ms(milliseconds);
  // A TensorFlow server fills in only the metadata.
  if (run.trace().steps_size() < run.traced_steps_size())
    ImportRunMetadata({&step.metadata()}, run.plan(), *run.mutable_trace());
  step.mutable_metadata()->clear_step_stats();
  step.mutable_metadata()->clear_cost_graph();
  tally.bytes +=
      EstimateStepStatsBytes(run.trace(), *run.trace().steps().rbegin());
  return absl::OkStatus();
}

absl::Status TraceSteps(int count, StartedRun& started, TraceTally& tally,
                        Progress& progress) {
  proto::Run& run = started.run;
  if (started.settings.forbids_tracing) {
    run.add_notes(
        "No step was traced, because run_options.trace_level is NO_TRACE.");
    return absl::OkStatus();
  }
  progress.BeginPhase("Tracing");

  for (int i = 0; i < count; ++i) {
    if (tally.bytes > kMaxTraceBytes) {
      run.add_notes(absl::StrCat("Only ", run.traced_steps_size(),
                                 " steps were traced, because their traces "
                                 "reached the limit of ",
                                 kMaxTraceBytes >> 20, " MiB."));
      break;
    }
    RETURN_IF_ERROR(TraceStep(started, tally, progress));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status StepCounts::Check() const {
  RETURN_IF_ERROR(CheckStepCount("warm-up", warmup, kMaxWarmupSteps));
  RETURN_IF_ERROR(CheckStepCount("timed", timed, kMaxTimedSteps));
  return CheckStepCount("traced", traced, kMaxTracedSteps);
}

absl::StatusOr<double> CountGpuWork(StartedRun& started) {
  GpuStepReport report;
  ASSIGN_OR_RETURN(
      const double milliseconds,
      started.TimeStep({.run_options = &started.untraced, .gpu = &report}));
  for (const std::string& note : report.notes) started.run.add_notes(note);
  if (!report.uses_gpu) return milliseconds;
  proto::GpuStep& gpu = *started.run.mutable_gpu();
  gpu.set_launches(report.launches);
  gpu.set_host_waits(report.host_waits);
  gpu.set_bytes_moved(report.bytes_moved);
  gpu.set_bytes_moved_outside_contractions(
      report.bytes_moved_outside_contractions);
  gpu.set_replayed(report.replayed);
  return milliseconds;
}

absl::Status ChooseDevices(StartedRun& started, Progress& progress) {
  if (!started.engine->HastenChoice()) return absl::OkStatus();
  progress.BeginPhase("Choosing between the CPU and the GPU");
  int steps = 0;
  do {
    RETURN_IF_ERROR(started.TimeUntracedStep().status());
    ++steps;
    // That step may have been the first on a GPU.
    PinLargeFeeds(started);
  } while (started.engine->HastenChoice());
  started.run.add_notes(absl::StrCat(
      "Choosing between the CPU and the GPU took ", steps,
      " steps before the warm-up, which the run's figures leave out."));
  return absl::OkStatus();
}

absl::Status MeasureSteps(const StepCounts& counts, StartedRun& started,
                          Progress& progress) {
  if (counts.warmup > 0 || counts.timed > 0 || counts.traced > 0)
    RETURN_IF_ERROR(ChooseDevices(started, progress));
  if (counts.warmup > 0) progress.BeginPhase("Warming up");
  for (int i = 0; i < counts.warmup; ++i) {
    RETURN_IF_ERROR(started.TimeUntracedStep().status());
    progress.CountStep();
  }

  if (counts.timed > 0) progress.BeginPhase("Timing");
  const int64_t period = started.settings.timeline_period;
  const int last_untraced =
      counts.timed - (period > 0 && counts.timed % period == 0 ? 1 : 0);
  TraceTally tally;
  // A server's own work would pass for that of another process.
  std::optional<CoreMeter> meter;
  if (counts.timed > 0 && !started.engine->devices().empty()) meter.emplace();
  for (int i = 1; i <= counts.timed; ++i) {
    // A traced step takes longer, so it stays out of the step times.
    if (period > 0 && i % period == 0 && tally.bytes <= kMaxTraceBytes) {
      RETURN_IF_ERROR(TraceStep(started, tally, progress));
      continue;
    }
    ASSIGN_OR_RETURN(const double milliseconds,
                     i == last_untraced ? CountGpuWork(started)
                                        : started.TimeUntracedStep());
    started.run.add_step_ms(milliseconds);
    progress.CountStep();
  }
  if (meter) ReportContention(*meter, started.run);

  if (counts.traced > 0)
    RETURN_IF_ERROR(TraceSteps(counts.traced, started, tally, progress));
  if (started.run.has_gpu() && !started.run.traced_steps().empty())
    AddGpuPeaks(started);
  if (proto::Run& run = started.run;
      run.gpu().replayed() && !run.traced_steps().empty()) {
    run.mutable_gpu()->set_trace_is_of_replay(tally.all_replayed);
    if (!tally.all_replayed)
      run.add_notes(
          "Traced steps launch their kernels one by one, so their times differ "
          "from those of the replay.");
  }
  return absl::OkStatus();
}

}  // namespace stepscope
