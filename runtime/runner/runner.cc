#include "runtime/runner/runner.h"

#include <utility>

#include "runtime/core/status_macros.h"
#include "runtime/runner/precision_trial.h"

namespace stepscope {
namespace {

absl::StatusOr<proto::Run> LoadAndMeasure(const RunSpec& spec,
                                          const StepCounts& counts,
                                          const RunContext& context,
                                          OnOutputs on_outputs) {
  Progress progress(context.on_progress,
                    1 + counts.warmup + counts.timed + counts.traced);
  ASSIGN_OR_RETURN(const std::unique_ptr<Workload> workload,
                   LoadWorkload(spec, context, progress));
  ASSIGN_OR_RETURN(StartedRun started,
                   workload->Start(spec.settings, *context.host.allocator,
                                   spec.batch_size, progress));
  RETURN_IF_ERROR(on_outputs(started));
  started.outputs.clear();
  // Only a run that is timed is worth repeating.
  if (counts.timed == 0) {
    for (proto::InputDescription& input : *started.run.mutable_inputs())
      input.clear_value();
  }
  RETURN_IF_ERROR(MeasureSteps(counts, started, progress));
  workload->Complete(started.run);
  proto::Run run = std::move(started.run);
  // The trial's sessions need this one's memory.
  started.feeds.clear();
  started.engine.reset();
  TryLowerPrecision(*workload, spec.settings, spec.batch_size,
                    *context.host.allocator, progress, run);
  return run;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Workload>> LoadWorkload(
    const RunSpec& spec, const RunContext& context, Progress& progress) {
  progress.BeginPhase("Loading the model");
  ModelSource source = spec.model;
  source.choices.keep_graph_def = spec.external_engine != nullptr;
  ASSIGN_OR_RETURN(std::shared_ptr<const OpenedModel> model,
                   context.models.Open(source));
  // Only timing may rest on a guess, and only if the user names no output.
  const StepSignature& from_options = spec.settings.step;
  source.choices.guess_signature =
      model->model().signature() == nullptr &&
      !model->model().signatures.empty() &&
      !spec.step.refuse_invented_weights && spec.step.fetches.empty() &&
      spec.step.targets.empty() && from_options.fetches.empty() &&
      from_options.targets.empty();
  if (source.choices.guess_signature) {
    ASSIGN_OR_RETURN(model, context.models.Open(source));
  }
  return Workload::Create(std::move(model), spec.step, spec.settings.step,
                          context.host, context.cancellation,
                          spec.external_engine);
}

absl::StatusOr<proto::Run> RunModel(const RunSpec& spec,
                                    const StepCounts& counts,
                                    const RunContext& context,
                                    OnOutputs on_outputs) {
  RETURN_IF_ERROR(counts.Check());
  absl::StatusOr<proto::Run> run =
      LoadAndMeasure(spec, counts, context, on_outputs);
  // A cancelled session says only that it was closed.
  RETURN_IF_ERROR(context.cancellation.status());
  return run;
}

}  // namespace stepscope
