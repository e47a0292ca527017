#include "daemon/runner/runner.h"

#include "daemon/runner/measure.h"
#include "daemon/runner/model_info.h"
#include "daemon/runner/workload.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/session/pin_outcome.h"

namespace stepscope {
namespace {

// With the traces, the result must stay under protobuf's 2 GiB.
constexpr int64_t kMaxReturnedBytes = int64_t{1536} << 20;

absl::Status CheckStepCount(std::string_view kind, int count, int most) {
  if (count >= 0 && count <= most) return absl::OkStatus();
  return InvalidArgument("the number of ", kind, " steps must be from 0 to ",
                         most, ", not ", count);
}

absl::Status ReturnOutputs(const StartedRun& started,
                           proto::RunResult& result) {
  int64_t bytes = 0;
  for (int i = 0; i < std::ssize(started.outputs); ++i) {
    bytes += started.outputs[i].num_bytes();
    if (bytes > kMaxReturnedBytes) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "the outputs take more than the ", kMaxReturnedBytes >> 20,
          " MiB that a run can return; use a smaller batch or fewer fetches"));
    }
    tensorflow::NamedTensorProto& output = *result.add_outputs();
    output.set_name(started.run.outputs(i).name());
    TensorToProto(started.outputs[i], *output.mutable_tensor());
  }
  return absl::OkStatus();
}

absl::StatusOr<proto::RunResult> Execute(const proto::RunModelRequest& request,
                                         const SessionHost& host,
                                         Cancellation& cancellation,
                                         Progress& progress) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Workload> workload,
                   Workload::Load(request, host, cancellation, progress));
  ASSIGN_OR_RETURN(StartedRun started,
                   workload->Start(request.options(), *host.allocator,
                                   /*batch_size=*/0, progress));
  proto::RunResult result;
  if (request.return_outputs()) RETURN_IF_ERROR(ReturnOutputs(started, result));
  started.outputs.clear();
  // Only a run that is timed is worth repeating.
  if (request.timed_steps() == 0) {
    for (proto::InputDescription& input : *started.run.mutable_inputs())
      input.clear_value();
  }
  RETURN_IF_ERROR(MeasureSteps(request, *started.engine, started.feeds,
                               progress, started.run));
  RETURN_IF_ERROR(workload->Complete(started.run));
  *result.mutable_run() = std::move(started.run);
  return result;
}

}  // namespace

absl::StatusOr<proto::ModelInfo> InspectModel(const proto::ModelSpec& spec,
                                              Allocator& allocator) {
  ASSIGN_OR_RETURN(const Model model, LoadModelSpec(spec, allocator));
  return DescribeModel(spec, TypedGraph(model));
}

absl::StatusOr<proto::OptionsReport> CheckModelOptions(
    const proto::ModelSpec& spec, const proto::Options& options,
    Allocator& allocator) {
  ASSIGN_OR_RETURN(const Settings settings, ResolveSettings(options));
  if (settings.passes.pins.empty()) return settings.report;
  ASSIGN_OR_RETURN(const Model model, LoadModelSpec(spec, allocator));
  return ReportForGraph(settings, model.graph);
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
  Progress progress(on_progress, 1 + request.warmup_steps() +
                                     request.timed_steps() +
                                     request.traced_steps());
  absl::StatusOr<proto::RunResult> result =
      Execute(request, host, cancellation, progress);
  // A cancelled session says only that it was closed.
  RETURN_IF_ERROR(cancellation.status());
  return result;
}

}  // namespace stepscope
