#include "daemon/runner/workload.h"

#include "daemon/runner/feed_value.h"
#include "daemon/runner/graph_outline.h"
#include "daemon/runner/measure.h"
#include "daemon/runner/misspelt_attributes.h"
#include "daemon/runner/model_files.h"
#include "daemon/runner/model_info.h"
#include "daemon/runner/output_preview.h"
#include "daemon/runner/placement_note.h"
#include "daemon/runner/planned_session.h"
#include "daemon/runner/rebatch.h"
#include "daemon/runner/server_session.h"
#include "runtime/core/status_macros.h"
#include "runtime/executor/tracing/peak_rates.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/options/option_paths.h"
#include "runtime/profile/analysis/step_times.h"
#include "runtime/profile/report/watch_notes.h"
#include "runtime/session/debug_options.h"
#include "runtime/session/pin_outcome.h"
#include "runtime/session/settings.h"

namespace stepscope {
namespace {

// An image or two. Every trial of a search stores them again.
constexpr size_t kMaxKeptInputBytes = 4 << 20;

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

}  // namespace

absl::StatusOr<Model> LoadModelSpec(const proto::ModelSpec& spec,
                                    Allocator& allocator, bool keep_graph_def) {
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

absl::StatusOr<std::unique_ptr<Workload>> Workload::Load(
    const proto::RunModelRequest& request, SessionHost host,
    Cancellation& cancellation, Progress& progress) {
  // A bad option should not wait for a large model.
  RETURN_IF_ERROR(ResolveSettings(request.options()).status());
  progress.BeginPhase("Loading the model");
  ASSIGN_OR_RETURN(Model model, LoadModelSpec(request.model(), *host.allocator,
                                              !request.engine().empty()));
  if (model.is_text) RETURN_IF_ERROR(CheckAttributeSpelling(model.graph));
  RETURN_IF_ERROR(AllowReadingModel(model, host.files));
  // Each run starts from the stored state, whatever other sessions did.
  host.shared_resources = nullptr;
  std::unique_ptr<Workload> self(
      new Workload(request, std::move(host), cancellation, std::move(model)));
  ASSIGN_OR_RETURN(self->step_, ResolveStep(request, self->typed_));
  ASSIGN_OR_RETURN(self->state_,
                   StoredState::Create(self->model_, self->step_, request));
  return self;
}

Workload::Workload(const proto::RunModelRequest& request, SessionHost host,
                   Cancellation& cancellation, Model model)
    : request_(request),
      host_(std::move(host)),
      cancellation_(cancellation),
      model_(std::move(model)),
      typed_(model_),
      info_(DescribeModel(request_.model(), typed_)),
      named_files_(FilesNamedInGraph(model_.graph, host_.files)) {
  info_.set_state_hash(HashStoredState(model_, named_files_));
}

absl::Status Workload::CheckUnchangedSince(const proto::Run& earlier) const {
  return CheckModelUnchanged(model_, info_.state_hash(), earlier);
}

absl::StatusOr<proto::OptionsReport> Workload::Check(
    const proto::Options& options) const {
  ASSIGN_OR_RETURN(const Settings settings, ResolveSettings(options));
  return is_ours() ? ReportForGraph(settings, model_.graph)
                   : ServerOutcomes(options);
}

absl::StatusOr<StartedRun> Workload::Start(const proto::Options& options,
                                           Allocator& allocator,
                                           int64_t batch_size,
                                           Progress& progress) {
  StartedRun started{.untraced = UntracedOptions(options)};
  proto::Run& run = started.run;
  *run.mutable_options() = options;
  ASSIGN_OR_RETURN(*run.mutable_options_report(), Check(options));
  *run.mutable_model() = info_;
  run.mutable_input_files()->Assign(named_files_.begin(), named_files_.end());

  Graph graph = model_.graph;
  const Stopwatch creating;
  ASSIGN_OR_RETURN(started.engine, Open(std::move(graph), options, allocator));
  Engine& session = *started.engine;
  double planning_ms = creating.milliseconds();
  if (!state_.empty()) progress.BeginPhase("Restoring the model's state");
  const absl::Status restored = state_.Load(session);

  // Planning's error comes first, because it is what lists the missing ops.
  progress.BeginPhase("Planning");
  const Stopwatch planning;
  StepSignature first = step_.signature;
  if (is_ours()) {
    ASSIGN_OR_RETURN(first.watches,
                     ReadWatches(started.untraced.debug_options()));
  }
  RETURN_IF_ERROR(session.Plan(first));
  planning_ms += planning.milliseconds();
  RETURN_IF_ERROR(step_.feed_error);
  RETURN_IF_ERROR(restored);
  if (request_.refuse_invented_inputs())
    RETURN_IF_ERROR(CheckNoInputIsInvented(typed_, step_));
  if (!inputs_) {
    ASSIGN_OR_RETURN(inputs_, MakeInputs(progress));
  }
  RETURN_IF_ERROR(Feed(batch_size, started));
  for (const std::string& note : state_.notes()) run.add_notes(note);
  for (const std::string& note : model_.notes) run.add_notes(note);
  if (!is_ours()) {
    run.add_notes(absl::StrCat("Step times include the call to ",
                               request_.engine(),
                               ", with its feeds and fetches."));
  } else if (const auto note = SoftPlacementNote(model_.graph, step_.nodes,
                                                 session.devices())) {
    run.add_notes(*note);
  }
  for (const std::string& note : SkippedGpuNotes(session.devices()))
    run.add_notes(note);

  progress.BeginPhase("Running the first step");
  RETURN_IF_ERROR(RunFirstStep(planning_ms, !first.watches.empty(), started));
  progress.CountStep();
  // Watching would spoil the times of the steps that follow.
  if (!first.watches.empty()) RETURN_IF_ERROR(session.Plan(step_.signature));
  return started;
}

absl::Status Workload::Complete(proto::Run& run) const {
  if (!run.traced_steps().empty() && !run.has_graph()) {
    *run.mutable_graph() = OutlineGraph(model_.graph);
    ASSIGN_OR_RETURN(const Settings settings, ResolveSettings(run.options()));
    // They are the CPU's, and would be no roof for a GPU's nodes.
    if (is_ours() && settings.gpus.devices.empty()) {
      const PeakRates peaks = PeakRatesFor(settings.intra_op_threads);
      run.mutable_peaks()->set_flops_per_second(peaks.flops_per_micro * 1e6);
      run.mutable_peaks()->set_bytes_per_second(peaks.bytes_per_micro * 1e6);
    }
  }
  *run.mutable_summary() = Summarize(run, request_.engine());
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Engine>> Workload::Open(
    Graph graph, const proto::Options& options, Allocator& allocator) {
  if (!is_ours()) {
    return OpenServerSession(request_.engine(), model_.graph_def, options,
                             allocator, cancellation_);
  }
  SessionHost host = host_;
  host.allocator = &allocator;
  return PlannedSession::Create(std::move(graph), options, std::move(host),
                                cancellation_);
}

// Shapes are tried in a scratch session, so that the real one's first step is
// still its first.
absl::StatusOr<InputValues> Workload::MakeInputs(Progress& progress) {
  const tensorflow::RunOptions untraced = UntracedOptions(request_.options());
  std::unique_ptr<Engine> scratch;
  const auto try_feeds = [&](absl::Span<const Tensor> feeds)
      -> absl::StatusOr<std::vector<Tensor>> {
    if (scratch == nullptr) {
      progress.BeginPhase("Guessing input shapes");
      proto::Options options = request_.options();
      // With one thread, the same node is always the first to fail.
      options.mutable_config()->set_inter_op_parallelism_threads(1);
      options.mutable_config()->clear_log_device_placement();
      ASSIGN_OR_RETURN(scratch, Open(model_.graph, options, *host_.allocator));
      RETURN_IF_ERROR(state_.Load(*scratch));
      RETURN_IF_ERROR(scratch->Plan(step_.signature));
    }
    return scratch->Run(feeds, {.run_options = &untraced});
  };
  absl::StatusOr<InputValues> inputs =
      MakeInputValues(typed_, step_, *host_.allocator, try_feeds);
  RETURN_IF_ERROR(state_.Explain(inputs.status()));
  return inputs;
}

absl::Status Workload::Feed(int64_t batch_size, StartedRun& started) const {
  started.feeds = inputs_->feeds;
  int64_t own_batch = 0;
  size_t given_bytes = 0;
  for (size_t i = 0; i < started.feeds.size(); ++i) {
    Tensor& feed = started.feeds[i];
    const StepInput& input = step_.inputs[i];
    const Shape declared = typed_.TypeOf(input.tensor).shape;
    if (feed.shape().rank() > 0 && feed.shape()[0] > 0 &&
        (declared.rank() <= 0 || declared[0] == kUnknownDim) &&
        (own_batch == 0 || own_batch == feed.shape()[0])) {
      own_batch = feed.shape()[0];
      if (batch_size > 0) {
        ASSIGN_OR_RETURN(feed, Rebatch(feed, batch_size, *host_.allocator));
      }
      started.batch_size = feed.shape()[0];
    }

    proto::InputDescription& description = *started.run.add_inputs();
    *description.mutable_tensor() =
        MakeTensorSpec(step_.signature.feeds[i], {feed.dtype(), feed.shape()},
                       typed_.InputKey(input.tensor));
    description.set_source(inputs_->sources[i]);
    if (input.feed == nullptr || !input.feed->has_value()) continue;
    const SerializedSummary serialized = SummarizeSerialized(feed);
    description.set_checksum(serialized.crc32c);
    given_bytes += serialized.bytes;
    if (given_bytes <= kMaxKeptInputBytes)
      TensorToProto(feed, *description.mutable_value());
  }
  if (batch_size > 0 && own_batch == 0)
    return InvalidArgument("no input leaves its first dimension open");
  for (const std::string& note : inputs_->notes) started.run.add_notes(note);
  if (batch_size > 0) {
    started.run.add_notes(absl::StrCat(
        "The inputs' rows were repeated to make a batch of ", batch_size, "."));
  }
  return absl::OkStatus();
}

absl::Status Workload::RunFirstStep(double planning_ms, bool is_watched,
                                    StartedRun& started) const {
  proto::Run& run = started.run;
  const Stopwatch stopwatch;
  absl::StatusOr<std::vector<Tensor>> fetches = started.engine->Run(
      started.feeds, {.run_options = &started.untraced,
                      .watched = is_watched ? run.mutable_watched() : nullptr});
  run.set_first_step_ms(planning_ms + stopwatch.milliseconds());
  const absl::Status status =
      WithInputs(state_.Explain(fetches.status()), step_,
                 {started.feeds, inputs_->sources});
  if (!status.ok() && run.watched().has_first_nan())
    return {status.code(),
            absl::StrCat(status.message(), ". ", WatchNote(run.watched()))};
  RETURN_IF_ERROR(status);
  if (is_watched) run.add_notes(WatchNote(run.watched()));

  started.outputs = *std::move(fetches);
  for (const std::string& target : step_.signature.targets)
    run.add_targets(target);
  for (size_t i = 0; i < started.outputs.size(); ++i) {
    const Tensor& output = started.outputs[i];
    *run.add_outputs() = MakeTensorSpec(step_.signature.fetches[i],
                                        {output.dtype(), output.shape()},
                                        typed_.OutputKey(step_.fetches[i]));
    run.add_output_previews(PreviewOutput(output));
  }
  return absl::OkStatus();
}

}  // namespace stepscope
