#include "runtime/runner/workload.h"

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "runtime/core/status_macros.h"
#include "runtime/executor/tracing/peak_rates.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/options/option_paths.h"
#include "runtime/profile/analysis/step_times.h"
#include "runtime/profile/report/watch_notes.h"
#include "runtime/runner/gpu_run.h"
#include "runtime/runner/graph_outline.h"
#include "runtime/runner/local_engine.h"
#include "runtime/runner/misspelt_attributes.h"
#include "runtime/runner/model_files.h"
#include "runtime/runner/model_info.h"
#include "runtime/runner/output_preview.h"
#include "runtime/runner/placement_note.h"
#include "runtime/runner/rebatch.h"
#include "runtime/runner/tensor_checksum.h"
#include "runtime/session/pin_outcome.h"
#include "runtime/session/stored_settings.h"
#include "runtime/trace/spans.h"

namespace stepscope {
namespace {

// Enough for an image or two. The limit is low because every trial of a search
// stores the inputs again.
constexpr size_t kMaxKeptInputBytes = 4 << 20;

proto::RunSummary Summarize(const proto::Run& run, const std::string& engine) {
  proto::RunSummary summary;
  const proto::ModelInfo& model = run.model();
  // Runs of two signatures are not comparable, so the history tells them apart.
  summary.set_model_name(
      model.signature().empty() || model.signature() == "serving_default"
          ? model.name()
          : absl::StrCat(model.name(), " (", model.signature(), ")"));
  summary.set_engine(engine);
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

// A kernel may beat the matmul that measures the peak, above all if the machine
// was busy at that time. The nodes of our trace are those of the plan.
double BestFlopsOnCpu(const proto::Run& run) {
  double best = 0;
  for (const proto::TraceStep& step : run.trace().steps()) {
    if (step.graph() != 0) continue;
    const std::vector<int64_t> nanos = NodeNanos(run.trace(), step);
    for (int i = 0; i < run.plan().nodes_size() && i < std::ssize(nanos); ++i) {
      const proto::PlannedNode& node = run.plan().nodes(i);
      if (node.epilogue_role() == proto::EPILOGUE_ROLE_HOST && nanos[i] > 0 &&
          !absl::StrContains(node.device(), "GPU:"))
        best = std::max(best, 1e9 * static_cast<double>(node.flops()) /
                                  static_cast<double>(nanos[i]));
    }
  }
  return best;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Workload>> Workload::Create(
    std::shared_ptr<const OpenedModel> model, StepSpec spec,
    const StepSignature& from_options, SessionHost host,
    Cancellation& cancellation, std::shared_ptr<const EngineFactory> external) {
  if (model->model().is_text)
    RETURN_IF_ERROR(CheckAttributeSpelling(model->graph()));
  RETURN_IF_ERROR(AllowReadingModel(model->model(), host.files));
  // Each run starts from the stored state, whatever other sessions did.
  host.shared_resources = nullptr;
  std::unique_ptr<Workload> self(new Workload(std::move(model), std::move(spec),
                                              std::move(host), cancellation,
                                              std::move(external)));
  self->from_options_ = from_options;
  const auto feeds_pipeline = [&](const GivenInput& input) {
    const absl::StatusOr<Endpoint> tensor =
        self->typed_.ResolveInput(input.name);
    return tensor.ok() && ReadsPipeline(self->typed_, tensor->node);
  };
  const bool runs_pipelines =
      self->is_ours() &&
      std::ranges::none_of(self->spec_.inputs, feeds_pipeline);
  RETURN_IF_ERROR(
      self->Resolve(runs_pipelines ? Pipelines::kRun : Pipelines::kFeed));
  return self;
}

absl::Status Workload::Resolve(Pipelines pipelines) {
  ASSIGN_OR_RETURN(step_, ResolveStep(spec_, from_options_, typed_, pipelines));
  ASSIGN_OR_RETURN(state_, StoredState::Create(model_, step_, spec_));
  pipelines_ = {typed_, step_.nodes};
  inputs_.reset();
  return absl::OkStatus();
}

absl::Status Workload::ChoosePipelines(const Settings& settings,
                                       int64_t batch_size, Progress& progress) {
  if (pipelines_.ends().empty() || (!pipeline_note_.empty() && batch_size == 0))
    return absl::OkStatus();
  const absl::Status outcome = [&] {
    if (batch_size > 0) return FailedPrecondition("its batch size is fixed");
    progress.BeginPhase("Trying the input pipeline");
    ASSIGN_OR_RETURN(const std::unique_ptr<Engine> scratch,
                     OpenScratchEngine(settings));
    RETURN_IF_ERROR(pipelines_.Start(*scratch));
    return scratch->RunOnce({.targets = pipelines_.ends()}, {});
  }();
  RETURN_IF_ERROR(cancellation_.status());
  const std::string ends =
      absl::StrCat("'", absl::StrJoin(pipelines_.ends(), "', '"), "'");
  if (outcome.ok()) {
    pipeline_note_ = absl::StrCat(
        "The model's own input pipeline feeds ", ends,
        ", and a dataset begins again when it ends. To time the model alone, "
        "give that node's outputs with --feed or --shape.");
    return absl::OkStatus();
  }
  pipeline_note_ = absl::StrCat(
      "The outputs of ", ends,
      " are fed, because the model's own input pipeline cannot run: ",
      outcome.message(), ".");
  return Resolve(Pipelines::kFeed);
}

absl::StatusOr<std::unique_ptr<Engine>> Workload::OpenScratchEngine(
    const Settings& settings) {
  Settings quiet = settings.Sequential();
  quiet.log_placement = false;
  quiet.options.mutable_config()->clear_log_device_placement();
  ASSIGN_OR_RETURN(std::unique_ptr<Engine> scratch,
                   OpenEngine(model_.graph, quiet, *host_.allocator));
  RETURN_IF_ERROR(state_.Load(*scratch));
  return scratch;
}

Workload::Workload(std::shared_ptr<const OpenedModel> model, StepSpec spec,
                   SessionHost host, Cancellation& cancellation,
                   std::shared_ptr<const EngineFactory> external)
    : opened_(std::move(model)),
      spec_(std::move(spec)),
      host_(std::move(host)),
      cancellation_(cancellation),
      external_(std::move(external)),
      info_(opened_->info()),
      named_files_(FilesNamedInGraph(model_.graph, host_.files)) {
  info_.mutable_init_nodes()->Assign(spec_.init_nodes.begin(),
                                     spec_.init_nodes.end());
  info_.set_state_hash(HashStoredState(model_, named_files_));
}

absl::Status Workload::CheckUnchangedSince(const proto::Run& earlier) const {
  return CheckModelUnchanged(model_, info_.state_hash(), earlier);
}

proto::OptionsReport Workload::Check(const Settings& settings) const {
  return is_ours() ? ReportForGraph(settings, model_.graph)
                   : external_->Check(settings.options);
}

absl::StatusOr<StartedRun> Workload::Start(const Settings& settings,
                                           Allocator& allocator,
                                           int64_t batch_size,
                                           Progress& progress) {
  RETURN_IF_ERROR(ChoosePipelines(settings, batch_size, progress));
  StartedRun started{.settings = settings, .untraced = settings.run_options};
  started.untraced.clear_trace_level();
  started.untraced.clear_output_partition_graphs();
  proto::Run& run = started.run;
  *run.mutable_options() = settings.options;
  *run.mutable_options_report() = Check(settings);
  if (is_ours()) *run.mutable_settings() = ToEffectiveSettings(settings);
  *run.mutable_model() = info_;
  run.mutable_input_files()->Assign(named_files_.begin(), named_files_.end());

  Graph graph = model_.graph;
  const Stopwatch creating;
  ASSIGN_OR_RETURN(started.engine,
                   OpenEngine(std::move(graph), settings, allocator));
  Engine& engine = *started.engine;
  double planning_ms = creating.milliseconds();
  if (!state_.empty()) progress.BeginPhase("Restoring the model's state");
  const absl::Status restored = state_.Load(engine);

  // Planning's error comes first, because it is what lists the missing ops.
  progress.BeginPhase("Planning");
  const Stopwatch planning;
  StepSignature first = step_.signature;
  if (is_ours()) first.watches = settings.step.watches;
  RETURN_IF_ERROR(engine.Plan(first));
  planning_ms += planning.milliseconds();
  RETURN_IF_ERROR(step_.feed_error);
  RETURN_IF_ERROR(restored);
  if (spec_.refuse_invented_inputs)
    RETURN_IF_ERROR(CheckNoInputIsInvented(typed_, step_));
  if (!inputs_) {
    ASSIGN_OR_RETURN(inputs_, MakeInputs(started, progress));
  }
  RETURN_IF_ERROR(Feed(batch_size, started));
  RETURN_IF_ERROR(pipelines_.Start(engine));
  if (!pipeline_note_.empty()) run.add_notes(pipeline_note_);
  for (const std::string& note : state_.notes()) run.add_notes(note);
  for (const std::string& note : model_.notes) run.add_notes(note);
  if (!is_ours()) {
    run.add_notes(absl::StrCat("Step times include the call to ",
                               external_->name(),
                               ", with its feeds and fetches."));
  } else if (const auto note = SoftPlacementNote(model_.graph, step_.nodes,
                                                 engine.devices())) {
    run.add_notes(*note);
  }
  for (const std::string& note : SkippedGpuNotes(engine.devices()))
    run.add_notes(note);

  progress.BeginPhase("Running the first step");
  RETURN_IF_ERROR(RunFirstStep(planning_ms, !first.watches.empty(), started));
  progress.CountStep();
  PinLargeFeeds(started);
  // Watching would spoil the times of the steps that follow.
  if (!first.watches.empty()) RETURN_IF_ERROR(engine.Plan(step_.signature));
  return started;
}

void Workload::Complete(proto::Run& run) const {
  if (!run.traced_steps().empty() && !run.has_graph()) {
    *run.mutable_graph() = OutlineGraph(model_);
    if (is_ours()) {
      const PeakRates peaks = PeakRatesFor(run.settings().intra_op_threads());
      run.mutable_peaks()->set_flops_per_second(
          std::max(peaks.flops_per_micro * 1e6, BestFlopsOnCpu(run)));
      run.mutable_peaks()->set_bytes_per_second(peaks.bytes_per_micro * 1e6);
    }
  }
  *run.mutable_summary() =
      Summarize(run, is_ours() ? "stepscope" : external_->name());
}

absl::StatusOr<std::unique_ptr<Engine>> Workload::OpenEngine(
    Graph graph, const Settings& settings, Allocator& allocator) {
  if (!is_ours())
    return external_->Open(model_.graph_def, settings.options, allocator,
                           cancellation_);
  SessionHost host = host_;
  host.allocator = &allocator;
  return LocalEngine::Create(std::move(graph), settings, std::move(host),
                             cancellation_);
}

// Shapes are tried in a scratch session, so that the first step of the real
// session is still its first.
absl::StatusOr<InputValues> Workload::MakeInputs(const StartedRun& started,
                                                 Progress& progress) {
  std::unique_ptr<Engine> scratch;
  const auto try_feeds = [&](absl::Span<const Tensor> feeds)
      -> absl::StatusOr<std::vector<Tensor>> {
    if (scratch == nullptr) {
      progress.BeginPhase("Guessing input shapes");
      ASSIGN_OR_RETURN(scratch, OpenScratchEngine(started.settings));
      RETURN_IF_ERROR(pipelines_.Start(*scratch));
      RETURN_IF_ERROR(scratch->Plan(step_.signature));
    }
    return scratch->Run(feeds, {.run_options = &started.untraced});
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
      started.run.set_batch_size(started.batch_size);
    }

    proto::InputDescription& description = *started.run.add_inputs();
    *description.mutable_tensor() =
        MakeTensorSpec(step_.signature.feeds[i], {feed.dtype(), feed.shape()},
                       typed_.InputKey(input.tensor));
    description.set_source(inputs_->sources[i]);
    if (input.given == nullptr || !input.given->value.has_value()) continue;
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
