#include "daemon/runner/runner.h"

#include "daemon/runner/graph_outline.h"
#include "daemon/runner/measure.h"
#include "daemon/runner/model_info.h"
#include "daemon/runner/output_preview.h"
#include "daemon/runner/placement_note.h"
#include "daemon/runner/planned_session.h"
#include "daemon/runner/progress.h"
#include "daemon/runner/requested_step.h"
#include "daemon/runner/server_session.h"
#include "daemon/runner/step_inputs.h"
#include "daemon/runner/stored_state.h"
#include "runtime/core/status_macros.h"
#include "runtime/executor/peak_rates.h"
#include "runtime/formats/model.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/options/option_paths.h"
#include "runtime/profile/step_times.h"
#include "runtime/profile/watch_notes.h"
#include "runtime/session/debug_options.h"
#include "runtime/session/settings.h"

namespace stepscope {
namespace {

// With the traces, the result must stay under protobuf's 2 GiB.
constexpr int64_t kMaxReturnedBytes = int64_t{1536} << 20;

absl::Status CheckStepCount(std::string_view kind, int count, int most) {
  if (count >= 0 && count <= most) return absl::OkStatus();
  return InvalidArgument("the number of ", kind, " steps must be from 0 to ",
                         most, ", not ", count);
}

absl::StatusOr<Model> Load(const proto::ModelSpec& spec, Allocator& allocator,
                           bool keep_graph_def = false) {
  if (spec.path().empty()) return InvalidArgument("no model file was named");
  // The daemon's working directory is not the client's.
  if (!spec.path().starts_with('/')) {
    return InvalidArgument("the model's path must be absolute, but it is '",
                           spec.path(), "'");
  }
  if (!spec.checkpoint().empty() && !spec.checkpoint().starts_with('/')) {
    return InvalidArgument(
        "the checkpoint's path must be absolute, but it is '",
        spec.checkpoint(), "'");
  }
  return LoadModel(spec.path(), allocator,
                   {.tags = {spec.tags().begin(), spec.tags().end()},
                    .signature = spec.signature(),
                    .checkpoint = spec.checkpoint(),
                    .keep_graph_def = keep_graph_def});
}

proto::RunSummary Summarize(const proto::Run& run, const std::string& engine) {
  proto::RunSummary summary;
  const proto::ModelInfo& model = run.model();
  // Runs of two signatures are not comparable, so the history tells them apart.
  summary.set_model_name(
      model.signature().empty() || model.signature() == "serving_default"
          ? model.name()
          : absl::StrCat(model.name(), " (", model.signature(), ")"));
  summary.set_engine(engine.empty() ? "stepscope" : engine);
  for (const SetField& field : ListSetOptions(run.options()))
    summary.add_settings(absl::StrCat(field.path, "=", field.value));
  summary.set_steps(run.step_ms_size());
  summary.set_median_step_ms(Median(run.step_ms()));
  return summary;
}

// An op's complaint makes sense only next to what was fed.
absl::Status WithInputs(const absl::Status& status, const RequestedStep& step,
                        const InputValues& inputs) {
  if (!absl::IsInvalidArgument(status) || inputs.feeds.empty()) return status;
  std::string message = absl::StrCat(status.message(), "; the step was fed");
  for (size_t i = 0; i < inputs.feeds.size(); ++i) {
    absl::StrAppend(&message, i > 0 ? ", '" : " '", step.signature.feeds[i],
                    "' = ", inputs.feeds[i].Describe(), " (", inputs.sources[i],
                    ")");
  }
  return InvalidArgument(message, ", which --feed and --shape change");
}

class ModelRun {
 public:
  ModelRun(const proto::RunModelRequest& request, SessionHost host,
           Cancellation& cancellation, const RunProgressCallback& on_progress)
      : request_(request),
        host_(std::move(host)),
        cancellation_(cancellation),
        progress_(on_progress, 1 + request.warmup_steps() +
                                   request.timed_steps() +
                                   request.traced_steps()),
        untraced_(UntracedOptions(request.options())) {
    // Each run starts from the stored state, whatever other sessions did.
    host_.shared_resources = nullptr;
  }

  absl::StatusOr<proto::RunResult> Execute() && {
    ASSIGN_OR_RETURN(const Settings settings,
                     ResolveSettings(request_.options()));
    *run().mutable_options() = request_.options();
    *run().mutable_options_report() =
        is_ours() ? settings.report : ServerVerdicts(request_.options());

    progress_.BeginPhase("Loading the model");
    ASSIGN_OR_RETURN(const Model model,
                     Load(request_.model(), *host_.allocator, !is_ours()));
    for (const std::string& folder : model.folders)
      RETURN_IF_ERROR(host_.files.Allow(folder));
    const TypedGraph typed(model);
    *run().mutable_model() = DescribeModel(request_.model(), typed);
    ASSIGN_OR_RETURN(const RequestedStep step, ResolveStep(request_, typed));
    const auto& init_nodes = request_.model().init_nodes();
    ASSIGN_OR_RETURN(
        state_, StoredState::Create(model, step,
                                    {init_nodes.begin(), init_nodes.end()}));

    Graph graph = model.graph;
    const Stopwatch creating;
    ASSIGN_OR_RETURN(const std::unique_ptr<Engine> session,
                     Open(model, std::move(graph), request_.options()));
    double planning_ms = creating.milliseconds();
    if (!state_.empty()) progress_.BeginPhase("Restoring the model's state");
    const absl::Status restored = state_.Load(*session);

    // Planning's error comes first, because it is what lists the missing ops.
    progress_.BeginPhase("Planning");
    const Stopwatch planning;
    StepSignature first = step.signature;
    if (is_ours()) {
      ASSIGN_OR_RETURN(first.watches, ReadWatches(untraced_.debug_options()));
    }
    RETURN_IF_ERROR(session->Plan(first));
    planning_ms += planning.milliseconds();
    RETURN_IF_ERROR(step.feed_error);
    RETURN_IF_ERROR(restored);
    ASSIGN_OR_RETURN(const InputValues inputs, MakeInputs(model, typed, step));
    RecordInputs(typed, step, inputs);
    for (const std::string& note : state_.notes()) run().add_notes(note);
    for (const std::string& note : model.notes) run().add_notes(note);
    if (!is_ours()) {
      run().add_notes(absl::StrCat("Step times include the call to ",
                                   request_.engine(),
                                   ", with its feeds and fetches."));
    } else if (const auto note = SoftPlacementNote(model.graph, step.nodes,
                                                   session->devices())) {
      run().add_notes(*note);
    }

    RETURN_IF_ERROR(RunFirstStep(*session, typed, step, inputs, planning_ms,
                                 !first.watches.empty()));
    // Watching would spoil the times of the steps that follow.
    if (!first.watches.empty()) RETURN_IF_ERROR(session->Plan(step.signature));
    RETURN_IF_ERROR(
        MeasureSteps(request_, *session, inputs.feeds, progress_, run()));
    if (!run().traced_steps().empty()) {
      *run().mutable_graph() = OutlineGraph(model.graph);
      // They are the CPU's, and would be no roof for a GPU's nodes.
      if (is_ours() && settings.gpus.devices.empty())
        RecordPeaks(settings.intra_op_threads);
    }
    *run().mutable_summary() = Summarize(run(), request_.engine());
    return std::move(result_);
  }

 private:
  proto::Run& run() { return *result_.mutable_run(); }
  bool is_ours() const { return request_.engine().empty(); }

  absl::StatusOr<std::unique_ptr<Engine>> Open(const Model& model, Graph graph,
                                               const proto::Options& options) {
    if (is_ours())
      return PlannedSession::Create(std::move(graph), options, host_,
                                    cancellation_);
    return OpenServerSession(request_.engine(), model.graph_def, options,
                             *host_.allocator, cancellation_);
  }

  void RecordPeaks(int threads) {
    const PeakRates peaks = PeakRatesFor(threads);
    run().mutable_peaks()->set_flops_per_second(peaks.flops_per_micro * 1e6);
    run().mutable_peaks()->set_bytes_per_second(peaks.bytes_per_micro * 1e6);
  }

  // Shapes are tried in a scratch session, so that the real one's first step is
  // still its first.
  absl::StatusOr<InputValues> MakeInputs(const Model& model,
                                         const TypedGraph& typed,
                                         const RequestedStep& step) {
    std::unique_ptr<Engine> scratch;
    const auto try_feeds = [&](absl::Span<const Tensor> feeds)
        -> absl::StatusOr<std::vector<Tensor>> {
      if (scratch == nullptr) {
        progress_.BeginPhase("Guessing input shapes");
        proto::Options options = request_.options();
        // With one thread, the same node is always the first to fail.
        options.mutable_config()->set_inter_op_parallelism_threads(1);
        options.mutable_config()->clear_log_device_placement();
        ASSIGN_OR_RETURN(scratch, Open(model, model.graph, options));
        RETURN_IF_ERROR(state_.Load(*scratch));
        RETURN_IF_ERROR(scratch->Plan(step.signature));
      }
      return scratch->Run(feeds, {.run_options = &untraced_});
    };
    absl::StatusOr<InputValues> inputs =
        MakeInputValues(typed, step, *host_.allocator, try_feeds);
    RETURN_IF_ERROR(state_.Explain(inputs.status()));
    return inputs;
  }

  void RecordInputs(const TypedGraph& typed, const RequestedStep& step,
                    const InputValues& inputs) {
    for (size_t i = 0; i < inputs.feeds.size(); ++i) {
      const Tensor& feed = inputs.feeds[i];
      proto::InputDescription& input = *run().add_inputs();
      *input.mutable_tensor() =
          MakeTensorSpec(step.signature.feeds[i], {feed.dtype(), feed.shape()},
                         typed.InputKey(step.inputs[i].tensor));
      input.set_source(inputs.sources[i]);
    }
    for (const std::string& note : inputs.notes) run().add_notes(note);
  }

  absl::Status RunFirstStep(Engine& session, const TypedGraph& typed,
                            const RequestedStep& step,
                            const InputValues& inputs, double planning_ms,
                            bool is_watched) {
    progress_.BeginPhase("Running the first step");
    const Stopwatch stopwatch;
    const absl::StatusOr<std::vector<Tensor>> fetches = session.Run(
        inputs.feeds,
        {.run_options = &untraced_,
         .watched = is_watched ? run().mutable_watched() : nullptr});
    run().set_first_step_ms(planning_ms + stopwatch.milliseconds());
    const absl::Status status =
        WithInputs(state_.Explain(fetches.status()), step, inputs);
    if (!status.ok() && run().watched().has_first_nan())
      return {status.code(),
              absl::StrCat(status.message(), ". ", WatchNote(run().watched()))};
    RETURN_IF_ERROR(status);
    if (is_watched) run().add_notes(WatchNote(run().watched()));
    progress_.CountStep();
    return RecordOutputs(typed, step, *fetches);
  }

  absl::Status RecordOutputs(const TypedGraph& typed, const RequestedStep& step,
                             absl::Span<const Tensor> fetches) {
    const StepSignature& signature = step.signature;
    for (const std::string& target : signature.targets)
      run().add_targets(target);
    int64_t bytes = 0;
    for (size_t i = 0; i < fetches.size(); ++i) {
      const Tensor& fetch = fetches[i];
      *run().add_outputs() =
          MakeTensorSpec(signature.fetches[i], {fetch.dtype(), fetch.shape()},
                         typed.OutputKey(step.fetches[i]));
      run().add_output_previews(PreviewOutput(fetch));
      if (!request_.return_outputs()) continue;
      bytes += fetch.num_bytes();
      if (bytes > kMaxReturnedBytes) {
        return absl::ResourceExhaustedError(absl::StrCat(
            "the outputs take more than the ", kMaxReturnedBytes >> 20,
            " MiB that a run can return; use a smaller batch or fewer "
            "fetches"));
      }
      tensorflow::NamedTensorProto& output = *result_.add_outputs();
      output.set_name(signature.fetches[i]);
      TensorToProto(fetch, *output.mutable_tensor());
    }
    return absl::OkStatus();
  }

  const proto::RunModelRequest& request_;
  SessionHost host_;
  Cancellation& cancellation_;
  Progress progress_;
  const tensorflow::RunOptions untraced_;
  StoredState state_;
  proto::RunResult result_;
};

}  // namespace

absl::StatusOr<proto::ModelInfo> InspectModel(const proto::ModelSpec& spec,
                                              Allocator& allocator) {
  ASSIGN_OR_RETURN(const Model model, Load(spec, allocator));
  return DescribeModel(spec, TypedGraph(model));
}

absl::StatusOr<proto::RunResult> RunModel(
    const proto::RunModelRequest& request, const SessionHost& host,
    Cancellation& cancellation, const RunProgressCallback& on_progress) {
  RETURN_IF_ERROR(
      CheckStepCount("warm-up", request.warmup_steps(), kMaxWarmupSteps));
  RETURN_IF_ERROR(
      CheckStepCount("timed", request.timed_steps(), kMaxTimedSteps));
  RETURN_IF_ERROR(
      CheckStepCount("traced", request.traced_steps(), kMaxTracedSteps));
  absl::StatusOr<proto::RunResult> result =
      ModelRun(request, host, cancellation, on_progress).Execute();
  // A cancelled session says only that it was closed.
  RETURN_IF_ERROR(cancellation.status());
  return result;
}

}  // namespace stepscope
