#include "daemon/runner/runner.h"

#include "daemon/runner/measure.h"
#include "daemon/runner/model_info.h"
#include "daemon/runner/placement_note.h"
#include "daemon/runner/planned_session.h"
#include "daemon/runner/progress.h"
#include "daemon/runner/requested_step.h"
#include "daemon/runner/step_inputs.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/model.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/options/option_paths.h"
#include "runtime/profile/step_times.h"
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

absl::StatusOr<Model> Load(const proto::ModelSpec& spec, Allocator& allocator) {
  if (spec.path().empty()) return InvalidArgument("no model file was named");
  // The daemon's working directory is not the client's.
  if (!spec.path().starts_with('/')) {
    return InvalidArgument("the model's path must be absolute, but it is '",
                           spec.path(), "'");
  }
  return LoadModel(spec.path(), allocator);
}

proto::RunSummary Summarize(const proto::Run& run) {
  proto::RunSummary summary;
  const std::string& path = run.model().path();
  summary.set_model_name(path.substr(path.rfind('/') + 1));
  summary.set_engine("stepscope");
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
  ModelRun(const proto::RunModelRequest& request, const SessionHost& host,
           Cancellation& cancellation, const RunProgressCallback& on_progress)
      : request_(request),
        host_(host),
        cancellation_(cancellation),
        progress_(on_progress, 1 + request.warmup_steps() +
                                   request.timed_steps() +
                                   request.traced_steps()),
        untraced_(UntracedOptions(request.options())) {}

  absl::StatusOr<proto::RunResult> Execute() && {
    ASSIGN_OR_RETURN(const Settings settings,
                     ResolveSettings(request_.options()));
    *run().mutable_options() = request_.options();
    *run().mutable_options_report() = settings.report;

    progress_.BeginPhase("Loading the model");
    ASSIGN_OR_RETURN(const Model model,
                     Load(request_.model(), *host_.allocator));
    const TypedGraph typed(model.graph);
    *run().mutable_model() =
        DescribeModel(request_.model().path(), model, typed);
    ASSIGN_OR_RETURN(const RequestedStep step, ResolveStep(request_, typed));

    // Planning comes before the inputs, because it is what finds missing ops.
    progress_.BeginPhase("Planning");
    Graph graph = model.graph;
    const Stopwatch planning;
    ASSIGN_OR_RETURN(
        const std::unique_ptr<PlannedSession> session,
        PlannedSession::Create(std::move(graph), step.signature,
                               request_.options(), host_, cancellation_));
    const double planning_ms = planning.milliseconds();
    RETURN_IF_ERROR(step.feed_error);
    ASSIGN_OR_RETURN(const InputValues inputs, MakeInputs(typed, step));
    RecordInputs(step, inputs);
    for (const std::string& note : model.notes) run().add_notes(note);
    if (const auto note =
            SoftPlacementNote(model.graph, step.nodes, session->devices())) {
      run().add_notes(*note);
    }

    RETURN_IF_ERROR(RunFirstStep(*session, step, inputs, planning_ms));
    RETURN_IF_ERROR(
        MeasureSteps(request_, *session, inputs.feeds, progress_, run()));
    *run().mutable_summary() = Summarize(run());
    return std::move(result_);
  }

 private:
  proto::Run& run() { return *result_.mutable_run(); }

  // Shapes are tried in a scratch session, so that the real one's first step is
  // still its first.
  absl::StatusOr<InputValues> MakeInputs(const TypedGraph& typed,
                                         const RequestedStep& step) {
    std::unique_ptr<PlannedSession> scratch;
    const auto try_feeds = [&](absl::Span<const Tensor> feeds)
        -> absl::StatusOr<std::vector<Tensor>> {
      if (scratch == nullptr) {
        progress_.BeginPhase("Guessing input shapes");
        proto::Options options = request_.options();
        // With one thread, the same node is always the first to fail.
        options.mutable_config()->set_inter_op_parallelism_threads(1);
        options.mutable_config()->clear_log_device_placement();
        ASSIGN_OR_RETURN(scratch,
                         PlannedSession::Create(typed.graph(), step.signature,
                                                options, host_, cancellation_));
      }
      return scratch->Run(feeds, {.run_options = &untraced_});
    };
    return MakeInputValues(typed, step, *host_.allocator, try_feeds);
  }

  void RecordInputs(const RequestedStep& step, const InputValues& inputs) {
    for (size_t i = 0; i < inputs.feeds.size(); ++i) {
      const Tensor& feed = inputs.feeds[i];
      proto::InputDescription& input = *run().add_inputs();
      *input.mutable_tensor() =
          MakeTensorSpec(step.signature.feeds[i], {feed.dtype(), feed.shape()});
      input.set_source(inputs.sources[i]);
    }
    for (const std::string& note : inputs.notes) run().add_notes(note);
  }

  absl::Status RunFirstStep(PlannedSession& session, const RequestedStep& step,
                            const InputValues& inputs, double planning_ms) {
    progress_.BeginPhase("Running the first step");
    const Stopwatch stopwatch;
    const absl::StatusOr<std::vector<Tensor>> fetches =
        session.Run(inputs.feeds, {.run_options = &untraced_});
    run().set_first_step_ms(planning_ms + stopwatch.milliseconds());
    RETURN_IF_ERROR(WithInputs(fetches.status(), step, inputs));
    progress_.CountStep();
    return RecordOutputs(step.signature, *fetches);
  }

  absl::Status RecordOutputs(const StepSignature& signature,
                             absl::Span<const Tensor> fetches) {
    for (const std::string& target : signature.targets)
      run().add_targets(target);
    int64_t bytes = 0;
    for (size_t i = 0; i < fetches.size(); ++i) {
      const Tensor& fetch = fetches[i];
      *run().add_outputs() =
          MakeTensorSpec(signature.fetches[i], {fetch.dtype(), fetch.shape()});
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
  const SessionHost& host_;
  Cancellation& cancellation_;
  Progress progress_;
  const tensorflow::RunOptions untraced_;
  proto::RunResult result_;
};

}  // namespace

absl::StatusOr<proto::ModelInfo> InspectModel(const proto::ModelSpec& spec,
                                              Allocator& allocator) {
  ASSIGN_OR_RETURN(const Model model, Load(spec, allocator));
  return DescribeModel(spec.path(), model, TypedGraph(model.graph));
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
