#include "daemon/runner/measure.h"

#include <algorithm>

#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

using tensorflow::RunOptions;

// Leaves room for the outputs in the one message that holds a run.
constexpr size_t kMaxTraceBytes = size_t{256} << 20;

// In milliseconds.
absl::StatusOr<double> TimeStep(PlannedSession& session,
                                absl::Span<const Tensor> feeds,
                                const StepOptions& options,
                                Progress& progress) {
  const Stopwatch stopwatch;
  RETURN_IF_ERROR(session.Run(feeds, options).status());
  const double milliseconds = stopwatch.milliseconds();
  progress.CountStep();
  return milliseconds;
}

absl::Status TraceSteps(const proto::RunModelRequest& request,
                        PlannedSession& session, absl::Span<const Tensor> feeds,
                        Progress& progress, proto::Run& run) {
  const proto::Options& options = request.options();
  RunOptions traced = options.run_options();
  if (traced.trace_level() == RunOptions::NO_TRACE) {
    if (std::ranges::count(options.set_paths(), "run_options.trace_level") >
        0) {
      run.add_notes(
          "No step was traced, because run_options.trace_level is NO_TRACE.");
      return absl::OkStatus();
    }
    traced.set_trace_level(RunOptions::FULL_TRACE);
  }
  progress.BeginPhase("Tracing");
  size_t bytes = 0;
  for (int i = 0; i < request.traced_steps(); ++i) {
    if (bytes > kMaxTraceBytes) {
      run.add_notes(absl::StrCat("Only ", i,
                                 " steps were traced, because their traces "
                                 "reached the limit of ",
                                 kMaxTraceBytes >> 20, " MiB."));
      break;
    }
    proto::TracedStep& step = *run.add_traced_steps();
    ASSIGN_OR_RETURN(
        const double milliseconds,
        TimeStep(session, feeds,
                 {.run_options = &traced,
                  .metadata = step.mutable_metadata(),
                  .cost_graph_if_traced = true,
                  .plan_report = i == 0 ? run.mutable_plan() : nullptr},
                 progress));
    step.set_step_ms(milliseconds);
    bytes += step.ByteSizeLong();
  }
  return absl::OkStatus();
}

}  // namespace

RunOptions UntracedOptions(const proto::Options& options) {
  RunOptions untraced = options.run_options();
  untraced.clear_trace_level();
  return untraced;
}

absl::Status MeasureSteps(const proto::RunModelRequest& request,
                          PlannedSession& session,
                          absl::Span<const Tensor> feeds, Progress& progress,
                          proto::Run& run) {
  const RunOptions untraced = UntracedOptions(request.options());
  const StepOptions options{.run_options = &untraced};
  if (request.warmup_steps() > 0) progress.BeginPhase("Warming up");
  for (int i = 0; i < request.warmup_steps(); ++i)
    RETURN_IF_ERROR(TimeStep(session, feeds, options, progress).status());

  if (request.timed_steps() > 0) progress.BeginPhase("Timing");
  for (int i = 0; i < request.timed_steps(); ++i) {
    ASSIGN_OR_RETURN(const double milliseconds,
                     TimeStep(session, feeds, options, progress));
    run.add_step_ms(milliseconds);
  }

  if (request.traced_steps() == 0) return absl::OkStatus();
  return TraceSteps(request, session, feeds, progress, run);
}

}  // namespace stepscope
