#include "daemon/client/client.h"

#include <limits>
#include <mutex>
#include <optional>
#include <utility>

#include "daemon/client/auto_start.h"
#include "daemon/client/connection.h"
#include "daemon/state/machine_description.h"
#include "daemon/transport/grpc_status.h"
#include "runtime/core/status_macros.h"
#include "runtime/trace/import/run_metadata_import.h"

namespace stepscope {
namespace {

absl::Status CheckSize(const google::protobuf::Message& request) {
  if (request.ByteSizeLong() > std::numeric_limits<int>::max()) {
    return absl::ResourceExhaustedError(
        "the feeds exceed the 2 GiB that one call can carry; use a smaller "
        "batch");
  }
  return absl::OkStatus();
}

std::unique_ptr<Cancellation::Subscription> CancelWith(
    Cancellation* cancellation, grpc::ClientContext& context) {
  if (cancellation == nullptr) return nullptr;
  return std::make_unique<Cancellation::Subscription>(
      *cancellation, [&context](const absl::Status&) { context.TryCancel(); });
}

// The plan and the outline of a large graph are millions of small strings.
template <typename Message>
std::shared_ptr<Message> MakeOnArena() {
  google::protobuf::ArenaOptions blocks;
  blocks.max_block_size = 8 << 20;
  const auto arena = std::make_shared<google::protobuf::Arena>(blocks);
  return {arena, google::protobuf::Arena::Create<Message>(arena.get())};
}

}  // namespace

using Stub = proto::Inspector::Stub;

struct Client::State {
  // Asks the daemon whether it is there, instead of repeating a call that
  // failed: that call may be what brought it down.
  absl::StatusOr<Connection> LiveConnection() {
    const std::lock_guard lock(mutex);
    absl::StatusOr<proto::DaemonStatus> status = connection.GetStatus();
    if (status.ok()) {
      connection.daemon = *std::move(status);
    } else {
      ASSIGN_OR_RETURN(connection, ConnectOrStart(destination, options));
    }
    return connection;
  }

  absl::Status Explain(const grpc::Status& status,
                       const Connection& used) const {
    if (status.error_code() != grpc::UNAVAILABLE) return FromGrpc(status);
    return absl::UnavailableError(absl::StrCat(
        "the daemon at '", destination.address,
        "' went away before it answered (", status.error_message(), "); see ",
        destination.state_dir && used.daemon.auto_started()
            ? absl::StrCat("'", destination.state_dir->log_path(), "'")
            : "its log"));
  }

  template <typename Request, typename Response>
  using Method = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&,
                                        Response*);

  template <typename Request, typename Response>
  absl::Status Call(Method<Request, Response> method, const Request& request,
                    Response& response) {
    ASSIGN_OR_RETURN(const Connection live, LiveConnection());
    grpc::ClientContext context;
    return Explain((*live.stub.*method)(&context, request, &response), live);
  }

  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(Method<Request, Response> method,
                                const Request& request) {
    Response response;
    RETURN_IF_ERROR(Call(method, request, response));
    return response;
  }

  template <typename Result, typename Request, typename Event>
  absl::StatusOr<Result> Stream(
      std::unique_ptr<grpc::ClientReader<Event>> (Stub::*method)(
          grpc::ClientContext*, const Request&),
      const Request& request, const ProgressCallback& progress,
      Cancellation* cancellation,
      const std::function<void(const std::type_identity_t<Event>&)>& on_event =
          {}) {
    RETURN_IF_ERROR(CheckSize(request));
    ASSIGN_OR_RETURN(const Connection live, LiveConnection());
    grpc::ClientContext context;
    const auto subscription = CancelWith(cancellation, context);
    const auto events = (*live.stub.*method)(&context, request);
    std::optional<Result> result;
    for (Event event; events->Read(&event);) {
      if (on_event) on_event(event);
      if (event.has_result()) result = std::move(*event.mutable_result());
      if (event.has_progress() && progress) progress(event.progress());
    }
    const grpc::Status status = events->Finish();
    // A run that has a result is in the history, whatever came after.
    if (result) return *std::move(result);
    if (cancellation != nullptr) RETURN_IF_ERROR(cancellation->status());
    RETURN_IF_ERROR(Explain(status, live));
    return absl::InternalError("the daemon ended the run without a result");
  }

  const ClientOptions options;
  const Destination destination;
  Connection connection;
  // Guards `connection`.
  std::mutex mutex;
};

absl::StatusOr<std::unique_ptr<Client>> Client::Connect(ClientOptions options) {
  ASSIGN_OR_RETURN(Destination destination, Destination::Of(options));
  ASSIGN_OR_RETURN(Connection connection, ConnectOrStart(destination, options));
  return std::unique_ptr<Client>(new Client(std::make_unique<State>(
      std::move(options), std::move(destination), std::move(connection))));
}

Client::Client(std::unique_ptr<State> state) : state_(std::move(state)) {}

Client::~Client() = default;

const std::string& Client::address() const {
  return state_->destination.address;
}

absl::StatusOr<proto::DaemonStatus> Client::GetStatus() {
  ASSIGN_OR_RETURN(Connection live, state_->LiveConnection());
  return std::move(live.daemon);
}

absl::StatusOr<proto::ListDevicesResponse> Client::ListDevices() {
  return state_->Call(&Stub::ListDevices, {});
}

absl::StatusOr<proto::ListOpsResponse> Client::ListOps() {
  return state_->Call(&Stub::ListOps, {});
}

absl::StatusOr<proto::ModelInfo> Client::InspectModel(
    const proto::ModelSpec& model) {
  return state_->Call(&Stub::InspectModel, model);
}

absl::StatusOr<std::shared_ptr<const proto::GraphOutline>>
Client::DescribeGraph(const proto::ModelSpec& model) {
  auto outline = MakeOnArena<proto::GraphOutline>();
  RETURN_IF_ERROR(state_->Call(&Stub::DescribeGraph, model, *outline));
  return outline;
}

absl::StatusOr<proto::NodeDescription> Client::DescribeNode(
    const proto::ModelSpec& model, const std::string& node) {
  proto::DescribeNodeRequest request;
  *request.mutable_model() = model;
  request.set_node(node);
  return state_->Call(&Stub::DescribeNode, request);
}

absl::StatusOr<proto::GetGpuUseResponse> Client::GetGpuUse() {
  return state_->Call(&Stub::GetGpuUse, {});
}

absl::StatusOr<proto::OptionsReport> Client::CheckOptions(
    const proto::Options& options) {
  return state_->Call(&Stub::CheckOptions, options);
}

absl::StatusOr<proto::OptionsReport> Client::CheckModelOptions(
    const proto::ModelSpec& model, const proto::Options& options) {
  if (model.path().empty()) return CheckOptions(options);
  proto::CheckModelOptionsRequest request;
  *request.mutable_model() = model;
  *request.mutable_options() = options;
  return state_->Call(&Stub::CheckModelOptions, request);
}

absl::StatusOr<proto::RunResult> Client::RunModel(
    const proto::RunModelRequest& request, const ProgressCallback& progress,
    Cancellation* cancellation) {
  ASSIGN_OR_RETURN(proto::RunResult result,
                   state_->Stream<proto::RunResult>(&Stub::RunModel, request,
                                                    progress, cancellation));
  RETURN_IF_ERROR(
      WithContext(AdoptTrace(*result.mutable_run()), "the run is damaged"));
  return result;
}

absl::StatusOr<proto::RerunResult> Client::Rerun(
    const proto::RerunRequest& request, const ProgressCallback& progress,
    Cancellation* cancellation) {
  return state_->Stream<proto::RerunResult>(&Stub::Rerun, request, progress,
                                            cancellation);
}

absl::StatusOr<proto::TuneResult> Client::Tune(
    const proto::TuneRequest& request, const ProgressCallback& progress,
    const std::function<void(const proto::TuneTrial&)>& on_trial,
    Cancellation* cancellation) {
  return state_->Stream<proto::TuneResult>(&Stub::Tune, request, progress,
                                           cancellation,
                                           [&](const proto::TuneEvent& event) {
                                             if (event.has_trial() && on_trial)
                                               on_trial(event.trial());
                                           });
}

absl::StatusOr<proto::GpuComparisons> Client::CheckGpus() {
  return state_->Call(&Stub::CheckGpus, {});
}

absl::StatusOr<proto::GpuComparisons> Client::VerifyModel(
    const proto::RunModelRequest& request) {
  RETURN_IF_ERROR(CheckSize(request));
  return state_->Call(&Stub::VerifyModel, request);
}

absl::StatusOr<proto::ListRunsResponse> Client::ListRuns() {
  return state_->Call(&Stub::ListRuns, {});
}

absl::StatusOr<std::shared_ptr<const proto::Run>> Client::GetRun(
    int64_t run_id) {
  proto::GetRunRequest request;
  request.set_run_id(run_id);
  request.set_compact_trace(true);
  auto run = MakeOnArena<proto::Run>();
  const absl::Status status = state_->Call(&Stub::GetRun, request, *run);
  // This is all that gRPC says of a reply that does not parse.
  if (status.message().starts_with("No message returned"))
    return absl::DataLossError(
        absl::StrCat("run ", run_id, " is damaged in the daemon's history"));
  RETURN_IF_ERROR(status);
  RETURN_IF_ERROR(WithContext(AdoptTrace(*run),
                              absl::StrCat("run ", run_id, " is damaged")));
  return run;
}

absl::Status Client::ImportRun(proto::Run& run) {
  if (run.ByteSizeLong() > std::numeric_limits<int>::max())
    return absl::ResourceExhaustedError(
        "the trace exceeds the 2 GiB that a run can hold");
  ASSIGN_OR_RETURN(*run.mutable_summary(), state_->Call(&Stub::ImportRun, run));
  return absl::OkStatus();
}

absl::StatusOr<proto::RunSummary> Client::RecordEager(
    double seconds, const std::string& name, Cancellation* cancellation) {
  ASSIGN_OR_RETURN(const Connection live, state_->LiveConnection());
  grpc::ClientContext context;
  const auto subscription = CancelWith(cancellation, context);
  proto::RecordEagerRequest request;
  request.set_seconds(seconds);
  request.set_name(name);
  proto::RunSummary run;
  RETURN_IF_ERROR(
      state_->Explain(live.stub->RecordEager(&context, request, &run), live));
  return run;
}

absl::Status Client::RenameRun(int64_t run_id, const std::string& name) {
  proto::RenameRunRequest request;
  request.set_run_id(run_id);
  request.set_name(name);
  return state_->Call(&Stub::RenameRun, request).status();
}

absl::Status Client::DeleteRun(int64_t run_id) {
  proto::DeleteRunRequest request;
  request.set_run_id(run_id);
  return state_->Call(&Stub::DeleteRun, request).status();
}

absl::StatusOr<proto::DeleteRunsResponse> Client::DeleteRuns(
    const proto::DeleteRunsRequest& request) {
  return state_->Call(&Stub::DeleteRuns, request);
}

absl::StatusOr<bool> StopDaemon(const ClientOptions& options) {
  ASSIGN_OR_RETURN(const Destination destination, Destination::Of(options));
  std::optional<StateDir> directory = destination.state_dir;
  // Keeps other clients from starting a new daemon while we wait for the old
  // one. Stopping must also work where the turn cannot be had.
  absl::StatusOr<FileDescriptor> turn;
  if (directory && directory->HasOwner())
    turn = directory->TakeTurnToStart(std::chrono::seconds(2));

  absl::StatusOr<Connection> connection = Connection::Open(destination);
  if (absl::IsUnavailable(connection.status())) {
    // One that no longer answers may still be finishing.
    if (!directory || !directory->HasOwner()) return false;
  } else {
    RETURN_IF_ERROR(connection.status());
    RETURN_IF_ERROR(connection->RequestStop(/*only_if_idle=*/false));
    if (!directory) {
      // Through a tunnel, the path may mean another directory on this machine.
      if (connection->daemon.machine().host_name() !=
          DescribeMachine().host_name())
        return true;
      ASSIGN_OR_RETURN(directory,
                       StateDir::Resolve(connection->daemon.state_dir()));
    }
  }
  RETURN_IF_ERROR(WaitUntilFree(
      *directory, connection.ok() ? connection->daemon.pid()
                                  : directory->Owner().value_or(0)));
  return true;
}

std::optional<int> StateDirOwner(const ClientOptions& options) {
  const absl::StatusOr<Destination> destination = Destination::Of(options);
  if (!destination.ok() || !destination->state_dir) return std::nullopt;
  return destination->state_dir->Owner();
}

}  // namespace stepscope
