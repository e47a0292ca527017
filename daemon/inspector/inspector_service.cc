#include "daemon/inspector/inspector_service.h"

#include <malloc.h>

#include <limits>
#include <set>
#include <type_traits>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/log/log.h"
#include "daemon/experiments/rerun.h"
#include "daemon/experiments/tuning.h"
#include "daemon/inspector/gpu_checks.h"
#include "daemon/inspector/run_messages.h"
#include "daemon/state/daemon_state.h"
#include "daemon/transport/grpc_status.h"
#include "daemon/transport/wire_message.h"
#include "proto/stepscope/inspector.grpc.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/installed_gpus.h"
#include "runtime/ops/gpu_registry.h"
#include "runtime/runner/graph_outline.h"
#include "runtime/runner/node_description.h"
#include "runtime/runner/runner.h"
#include "runtime/session/pin_outcome.h"
#include "runtime/session/settings.h"
#include "runtime/session/stored_settings.h"
#include "runtime/trace/export/run_metadata_export.h"

namespace stepscope {
namespace {

using grpc::ServerContext;
using EventWriter = grpc::ServerWriter<proto::RunModelEvent>;

// Leaves room for what Record adds.
constexpr size_t kMaxResultBytes = std::numeric_limits<int>::max() - (1 << 20);

absl::Status CheckResultSize(const proto::RunResult& result) {
  if (result.ByteSizeLong() <= kMaxResultBytes) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      "the outputs and traces exceed the 2 GiB that one call can carry; "
      "fetch less, or trace fewer steps");
}

template <typename Event>
RunProgressCallback ProgressTo(grpc::ServerWriter<Event>& events) {
  return [&events](const RunProgress& progress) {
    Event event;
    event.mutable_progress()->set_phase(progress.phase);
    event.mutable_progress()->set_steps_done(progress.steps_done);
    event.mutable_progress()->set_steps_total(progress.steps_total);
    events.Write(event);
  };
}

// gRPC's own request is not const, and only the call's thread reads it.
template <typename Request>
Request& Writable(const Request* request) {
  return *const_cast<Request*>(request);
}

proto::GetGpuUseResponse ReportGpuUse() {
  proto::GetGpuUseResponse report;
  const std::shared_ptr<InstalledGpus> gpus = InstalledGpus::Get();
  for (int ordinal = 0; ordinal < std::ssize(gpus->physical_gpus());
       ++ordinal) {
    if (!gpus->physical_gpus()[ordinal].why_unusable.empty()) continue;
    const absl::StatusOr<GpuUse> use = gpus->Use(ordinal);
    if (!use.ok()) continue;
    proto::GetGpuUseResponse::Gpu& gpu = *report.add_gpus();
    gpu.set_ordinal(ordinal);
    gpu.set_used_bytes(use->used_bytes);
    gpu.set_total_bytes(use->total_bytes);
    if (use->busy_percent) gpu.set_busy_percent(*use->busy_percent);
  }
  return report;
}

// Gives a run what the client said of all the runs of its request.
template <typename Request>
void Label(const Request& request, proto::Run& run) {
  if (!request.name().empty()) run.mutable_summary()->set_name(request.name());
  for (const std::string& file : request.input_files()) {
    if (std::ranges::count(run.input_files(), file) == 0)
      run.add_input_files(file);
  }
}

class InspectorService final : public proto::Inspector::Service {
 public:
  explicit InspectorService(DaemonState& daemon) : daemon_(daemon) {}

  grpc::Status GetStatus(ServerContext*, const proto::GetStatusRequest*,
                         proto::DaemonStatus* response) override {
    *response = daemon_.Status();
    return Finish(absl::OkStatus());
  }

  grpc::Status Stop(ServerContext*, const proto::StopRequest* request,
                    proto::StopResponse*) override {
    if (request->only_if_idle() && daemon_.IsBusy()) {
      return Finish(
          FailedPrecondition("the daemon has a run or a session open"));
    }
    daemon_.lifetime.RequestStop("a client asked for it");
    return grpc::Status::OK;
  }

  grpc::Status ListDevices(ServerContext*, const proto::ListDevicesRequest*,
                           proto::ListDevicesResponse* response) override {
    const absl::StatusOr<std::vector<Device>> devices =
        daemon_.DefaultDevices();
    if (!devices.ok()) return Finish(devices.status());
    for (const Device& device : *devices) {
      proto::DeviceInfo& info = *response->add_devices();
      info.set_name(device.name);
      info.set_type(device.type);
      info.set_description(device.description);
      info.set_memory_limit_bytes(device.allocator->bytes_limit());
    }
    const absl::StatusOr<Settings> settings = SettingsOf({});
    if (settings.ok())
      response->set_no_gpu_reason(ToWireMessage(settings->gpus.why_none));
    if (response->no_gpu_reason().empty()) {
      for (const std::string& reason : InstalledGpus::Get()->DescribeSkipped())
        response->add_skipped_cards(reason);
    }
    return Finish(absl::OkStatus());
  }

  grpc::Status ListOps(ServerContext*, const proto::ListOpsRequest*,
                       proto::ListOpsResponse* response) override {
    for (const Op* op : AllOps()) {
      if (op->is_internal()) continue;
      proto::OpInfo& info = *response->add_ops();
      info.set_name(op->name);
      info.set_signature(op->signature);
      info.add_devices("CPU");
      if (FindGpuKernel(op->name) != nullptr) info.add_devices("GPU");
    }
    return Finish(absl::OkStatus());
  }

  grpc::Status InspectModel(ServerContext*, const proto::ModelSpec* request,
                            proto::ModelInfo* response) override {
    const auto model = daemon_.models.Open(ToModelSource(*request));
    if (model.ok()) {
      *response = (*model)->info();
      *response->mutable_init_nodes() = request->init_nodes();
    }
    return Finish(model.status());
  }

  grpc::Status DescribeGraph(ServerContext*, const proto::ModelSpec* request,
                             proto::GraphOutline* response) override {
    const auto opened = daemon_.models.Open(ToModelSource(*request));
    if (opened.ok()) *response = OutlineGraphWithTypes((*opened)->model());
    return Finish(opened.status());
  }

  grpc::Status DescribeNode(ServerContext*,
                            const proto::DescribeNodeRequest* request,
                            proto::NodeDescription* response) override {
    const auto opened = daemon_.models.Open(ToModelSource(request->model()));
    if (!opened.ok()) return Finish(opened.status());
    auto description = stepscope::DescribeNode(
        (*opened)->model(), request->node(), daemon_.allocator);
    daemon_.allocator.ReleaseSpareBlocks();
    if (description.ok()) {
      for (proto::WeightSummary& weight : *description->mutable_weights())
        weight.set_fault(ToWireMessage(weight.fault()));
    }
    return Reply(std::move(description), *response);
  }

  grpc::Status GetGpuUse(ServerContext*, const proto::GetGpuUseRequest*,
                         proto::GetGpuUseResponse* response) override {
    *response = ReportGpuUse();
    return Finish(absl::OkStatus());
  }

  grpc::Status CheckOptions(ServerContext*, const proto::Options* request,
                            proto::OptionsReport* response) override {
    return Reply(Check(*request, nullptr), *response);
  }

  grpc::Status CheckModelOptions(ServerContext*,
                                 const proto::CheckModelOptionsRequest* request,
                                 proto::OptionsReport* response) override {
    return Reply(Check(request->options(), &request->model()), *response);
  }

  grpc::Status RunModel(ServerContext* context,
                        const proto::RunModelRequest* request,
                        EventWriter* events) override {
    return StreamRun(*context, *events, [&](const RunContext& run_context) {
      return RunAndRecord(*context, Writable(request), run_context);
    });
  }

  grpc::Status Rerun(ServerContext* context, const proto::RerunRequest* request,
                     grpc::ServerWriter<proto::RerunEvent>* events) override {
    return StreamRun(
        *context, *events,
        [&](const RunContext& run_context)
            -> absl::StatusOr<proto::RerunResult> {
          RETURN_IF_ERROR(CheckRunName(request->name()));
          if (request->has_first_model())
            return Race(Writable(request), run_context);
          ASSIGN_OR_RETURN(const proto::Run first,
                           daemon_.history->Get(request->first_run_id()));
          ASSIGN_OR_RETURN(const proto::Run second,
                           daemon_.history->Get(request->second_run_id()));
          proto::RerunRequest& rerun = Writable(request);
          ASSIGN_OR_RETURN(
              const std::vector<GivenInput> inputs,
              TakeInputs(*rerun.mutable_feeds(), daemon_.allocator));
          std::set<std::string> files(rerun.input_files().begin(),
                                      rerun.input_files().end());
          for (const proto::Run* run : {&first, &second})
            files.insert(run->input_files().begin(), run->input_files().end());
          rerun.mutable_input_files()->Assign(files.begin(), files.end());
          return stepscope::Rerun(rerun, inputs, first, second,
                                  ForExperiment(rerun, run_context));
        });
  }

  grpc::Status Tune(ServerContext* context, const proto::TuneRequest* request,
                    grpc::ServerWriter<proto::TuneEvent>* events) override {
    const auto send_trial = [events](const proto::TuneTrial& trial) {
      proto::TuneEvent event;
      *event.mutable_trial() = trial;
      events->Write(event);
    };
    return StreamRun(
        *context, *events,
        [&](const RunContext& run_context)
            -> absl::StatusOr<proto::TuneResult> {
          ASSIGN_OR_RETURN(const RunSpec start,
                           SpecOf(*Writable(request).mutable_run()));
          return TuneModel(start, request->settings(),
                           ForExperiment(request->run(), run_context),
                           send_trial);
        });
  }

  grpc::Status CheckGpus(ServerContext* context, const proto::CheckGpusRequest*,
                         proto::GpuComparisons* response) override {
    auto report =
        AsRun(*context, {},
              [&](const RunContext& run_context)
                  -> absl::StatusOr<proto::GpuComparisons> {
                ASSIGN_OR_RETURN(const Settings settings, SettingsOf({}));
                return stepscope::CheckGpus(settings, daemon_.allocator,
                                            run_context.cancellation);
              });
    if (report.ok())
      report->set_no_gpu_reason(ToWireMessage(report->no_gpu_reason()));
    return Reply(std::move(report), *response);
  }

  grpc::Status VerifyModel(ServerContext* context,
                           const proto::RunModelRequest* request,
                           proto::GpuComparisons* response) override {
    const auto verify = [&](const RunContext& run_context)
        -> absl::StatusOr<proto::GpuComparisons> {
      ASSIGN_OR_RETURN(const RunSpec spec, SpecOf(Writable(request)));
      return stepscope::VerifyModel(spec, run_context);
    };
    return Reply(AsRun(*context, {}, verify), *response);
  }

  grpc::Status ListRuns(ServerContext*, const proto::ListRunsRequest*,
                        proto::ListRunsResponse* response) override {
    absl::StatusOr<std::vector<proto::RunSummary>> runs =
        daemon_.history->List();
    if (!runs.ok()) return Finish(runs.status());
    for (proto::RunSummary& run : *runs) *response->add_runs() = std::move(run);
    return Finish(absl::OkStatus());
  }

  grpc::Status GetRun(ServerContext*, const proto::GetRunRequest* request,
                      proto::Run* response) override {
    if (request->compact_trace())
      return Reply(daemon_.history->GetToSend(request->run_id()), *response);
    absl::StatusOr<proto::Run> run = daemon_.history->Get(request->run_id());
    if (run.ok()) {
      if (const absl::Status moved = MoveTraceToMetadata(*run); !moved.ok())
        return Finish(moved);
    }
    return Reply(std::move(run), *response);
  }

  grpc::Status ImportRun(ServerContext*, const proto::Run* request,
                         proto::RunSummary* response) override {
    absl::Status status;
    {
      proto::Run run = std::move(Writable(request));
      if (run.summary().is_restored()) {
        run.mutable_summary()->clear_interleaving();
        status = daemon_.history->Add(run);
      } else {
        run.mutable_summary()->set_engine("imported");
        run.clear_settings();
        status = daemon_.Record(run);
      }
      *response = run.summary();
    }
    // Step stats leave millions of small free blocks. Without this they stay
    // with the process, and the next call pays for merging them.
    malloc_trim(0);
    return Finish(status);
  }

  grpc::Status RecordEager(ServerContext* context,
                           const proto::RecordEagerRequest* request,
                           proto::RunSummary* response) override {
    const auto record = [&](const RunContext& run_context)
        -> absl::StatusOr<proto::RunSummary> {
      RETURN_IF_ERROR(CheckRunName(request->name()));
      ASSIGN_OR_RETURN(proto::Run run,
                       daemon_.recorder.Record(request->seconds(),
                                               run_context.cancellation));
      // A window may cover several clients, so it gets the daemon's defaults.
      ASSIGN_OR_RETURN(const Settings settings, SettingsOf({}));
      *run.mutable_settings() = ToEffectiveSettings(settings);
      run.mutable_summary()->set_name(request->name());
      RETURN_IF_ERROR(daemon_.Record(run));
      return run.summary();
    };
    return Reply(AsRun(*context, {}, record), *response);
  }

  grpc::Status RenameRun(ServerContext*, const proto::RenameRunRequest* request,
                         proto::RenameRunResponse*) override {
    return Finish(daemon_.history->Rename(request->run_id(), request->name()));
  }

  grpc::Status DeleteRun(ServerContext*, const proto::DeleteRunRequest* request,
                         proto::DeleteRunResponse*) override {
    return Finish(
        daemon_.history->Delete({.run_ids = {request->run_id()}}).status());
  }

  grpc::Status DeleteRuns(ServerContext*,
                          const proto::DeleteRunsRequest* request,
                          proto::DeleteRunsResponse* response) override {
    RunSelection selection = {
        .run_ids = {request->run_ids().begin(), request->run_ids().end()},
        .all = request->all()};
    if (request->has_created_before_unix_micros())
      selection.created_before_unix_micros =
          request->created_before_unix_micros();
    const auto deleted = daemon_.history->Delete(selection);
    if (deleted.ok())
      response->mutable_run_ids()->Assign(deleted->begin(), deleted->end());
    return Finish(deleted.status());
  }

 private:
  grpc::Status Finish(const absl::Status& status) {
    daemon_.lifetime.MarkUsed();
    return ToGrpc(daemon_.Answer(status));
  }

  template <typename Response>
  grpc::Status Reply(absl::StatusOr<Response> result, Response& response) {
    if (result.ok()) response.Swap(&*result);
    return Finish(result.status());
  }

  // Resolves a client's options, with the daemon's defaults for what they leave
  // unset.
  absl::StatusOr<Settings> SettingsOf(const proto::Options& own) const {
    ASSIGN_OR_RETURN(const proto::Options options,
                     daemon_.defaults.ApplyTo(own));
    return ResolveSettings(options, OptionsFrom::kModelRun);
  }

  // `spec` may be null. The model is opened only if an option names nodes.
  absl::StatusOr<proto::OptionsReport> Check(
      const proto::Options& own, const proto::ModelSpec* spec) const {
    ASSIGN_OR_RETURN(Settings settings, SettingsOf(own));
    if (spec == nullptr || settings.passes.pins.empty())
      return std::move(settings.report);
    ASSIGN_OR_RETURN(const auto model,
                     daemon_.models.Open(ToModelSource(*spec)));
    return ReportForGraph(settings, model->graph());
  }

  // Takes the feeds out of the request. A bad name or option is found here, so
  // that the error does not wait for a large model.
  absl::StatusOr<RunSpec> SpecOf(proto::RunModelRequest& request) const {
    RETURN_IF_ERROR(CheckRunName(request.name()));
    ASSIGN_OR_RETURN(Settings settings, SettingsOf(request.options()));
    return TakeRunSpec(request, std::move(settings), daemon_.allocator);
  }

  // Calls `work` with the daemon counted as busy. The client can cancel it.
  template <typename Work>
  std::invoke_result_t<Work, const RunContext&> AsRun(
      const ServerContext& context, RunProgressCallback on_progress,
      const Work& work) {
    ++daemon_.active_runs;
    const absl::Cleanup end_run = [this] {
      daemon_.allocator.ReleaseSpareBlocks();
      --daemon_.active_runs;
    };
    CallWatcher::Call call(daemon_.calls,
                           [&context] { return context.IsCancelled(); });
    auto result = work(RunContext{.models = daemon_.models,
                                  .host = {.allocator = &daemon_.allocator,
                                           .files = daemon_.allowed_files},
                                  .cancellation = call.cancellation(),
                                  .on_progress = std::move(on_progress)});
    // A cancelled session says only that it was closed.
    if (!result.ok()) RETURN_IF_ERROR(call.cancellation().status());
    return result;
  }

  // Does the same for a call that streams its progress and then its result.
  template <typename Event, typename Work>
  grpc::Status StreamRun(const ServerContext& context,
                         grpc::ServerWriter<Event>& events, const Work& work) {
    Event last;
    const grpc::Status status =
        Reply(AsRun(context, ProgressTo(events), work), *last.mutable_result());
    if (status.ok()) events.Write(last);
    return status;
  }

  template <typename Request>
  ExperimentContext ForExperiment(const Request& request,
                                  const RunContext& run_context) {
    return {run_context, daemon_.identity.machine(),
            [this, &request](proto::Run& run) {
              Label(request, run);
              return daemon_.Record(run);
            }};
  }

  absl::StatusOr<proto::RerunResult> Race(proto::RerunRequest& request,
                                          const RunContext& run_context) {
    ASSIGN_OR_RETURN(RunSpec first, SpecOf(*request.mutable_first_model()));
    ASSIGN_OR_RETURN(RunSpec second, SpecOf(*request.mutable_second_model()));
    return RaceModels(request, std::move(first), std::move(second),
                      ForExperiment(request, run_context));
  }

  absl::StatusOr<proto::RunResult> RunAndRecord(const ServerContext& context,
                                                proto::RunModelRequest& request,
                                                const RunContext& run_context) {
    ASSIGN_OR_RETURN(const RunSpec spec, SpecOf(request));
    const StepCounts counts = {.warmup = request.warmup_steps(),
                               .timed = request.timed_steps(),
                               .traced = request.traced_steps()};
    proto::RunResult result;
    const auto add_outputs = [&](const StartedRun& started) {
      return request.return_outputs() ? AddOutputs(started, result)
                                      : absl::OkStatus();
    };
    ASSIGN_OR_RETURN(
        *result.mutable_run(),
        stepscope::RunModel(spec, counts, run_context, add_outputs));

    if (context.IsCancelled()) return absl::CancelledError();
    RETURN_IF_ERROR(CheckResultSize(result));
    Label(request, *result.mutable_run());
    if (request.sweep_id() != 0) {
      proto::RunSummary& summary = *result.mutable_run()->mutable_summary();
      summary.set_sweep_id(request.sweep_id());
      summary.set_batch_size(result.run().batch_size());
    }
    RETURN_IF_ERROR(WithContext(daemon_.Record(*result.mutable_run()),
                                "the run finished, but cannot be stored"));
    LOG(INFO) << "run " << result.run().summary().run_id() << ": "
              << request.model().path();
    if (!request.compact_trace()) {
      RETURN_IF_ERROR(MoveTraceToMetadata(*result.mutable_run()));
      RETURN_IF_ERROR(CheckResultSize(result));
    }
    return result;
  }

  DaemonState& daemon_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeInspectorService(DaemonState& daemon) {
  return std::make_unique<InspectorService>(daemon);
}

}  // namespace stepscope
