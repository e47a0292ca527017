#include "daemon/master/master_service.h"

#include <utility>

#include "absl/random/random.h"
#include "daemon/daemon_state.h"
#include "daemon/master/client_session.h"
#include "daemon/transport/grpc_status.h"
#include "proto/tensorflow/master_service.grpc.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/graph/node_error.h"

namespace stepscope {
namespace {

namespace tf = tensorflow;
using grpc::ServerContext;
using StepStream =
    grpc::ServerUnaryStreamer<grpc::ByteBuffer, tf::RunStepResponse>;

SessionTable::Time Now() { return std::chrono::steady_clock::now(); }

// From this tag, TensorFlow's Python client finds the error's `op` and the code
// that made it.
absl::Status TagNode(const absl::Status& status) {
  if (status.ok()) return status;
  const std::optional<std::string> node = FailedNode(status);
  if (!node) return status;
  return {status.code(),
          absl::StrCat(status.message(), "\n\t [[{{node ", *node, "}}]]")};
}

class MasterService final : public tf::MasterService::Service {
 public:
  explicit MasterService(DaemonState& daemon) : daemon_(daemon) {
    // As the generated WithStreamedUnaryMethod_RunStep does, but for raw bytes.
    const int index = tf::RunStepRequest::descriptor()
                          ->file()
                          ->pool()
                          ->FindMethodByName("tensorflow.MasterService.RunStep")
                          ->index();
    MarkMethodStreamed(
        index, new grpc::internal::StreamedUnaryHandler<grpc::ByteBuffer,
                                                        tf::RunStepResponse>(
                   [this](ServerContext* context, StepStream* stream) {
                     return ServeStep(*context, *stream);
                   }));
  }

  grpc::Status CreateSession(ServerContext* context,
                             const tf::CreateSessionRequest* request,
                             tf::CreateSessionResponse* response) override {
    return ToGrpc(TagNode(Create(*context, *request, *response)));
  }

  grpc::Status ExtendSession(ServerContext*,
                             const tf::ExtendSessionRequest* request,
                             tf::ExtendSessionResponse* response) override {
    return ToGrpc(InSession(*request, [&](ClientSession& session) {
      return session.Extend(*request, *response);
    }));
  }

  grpc::Status CloseSession(ServerContext*,
                            const tf::CloseSessionRequest* request,
                            tf::CloseSessionResponse*) override {
    const auto session = daemon_.sessions.Remove(request->session_handle());
    if (session.ok()) (*session)->Close();
    return ToGrpc(session.status());
  }

  grpc::Status ListDevices(ServerContext*,
                           const tf::ListDevicesRequest* request,
                           tf::ListDevicesResponse* response) override {
    const absl::StatusOr<std::vector<Device>> devices =
        DevicesOf(request->session_handle());
    if (!devices.ok()) return ToGrpc(devices.status());
    uint64_t incarnation = first_incarnation_;
    for (const Device& device : *devices) {
      tf::DeviceAttributes& attributes = *response->add_local_device();
      attributes.set_name(device.name);
      attributes.set_device_type(device.type);
      attributes.set_memory_limit(device.allocator->bytes_limit());
      attributes.set_physical_device_desc(device.description);
      attributes.set_incarnation(incarnation++);
    }
    return grpc::Status::OK;
  }

  grpc::Status PartialRunSetup(ServerContext*,
                               const tf::PartialRunSetupRequest* request,
                               tf::PartialRunSetupResponse* response) override {
    return ToGrpc(InSession(*request, [&](ClientSession& session) {
      return session.SetUpPartialRun(*request, *response);
    }));
  }

  grpc::Status Reset(ServerContext*, const tf::ResetRequest* request,
                     tf::ResetResponse*) override {
    for (const std::shared_ptr<ClientSession>& session :
         daemon_.sessions.RemoveAll())
      session->Close();
    if (request->container().empty()) daemon_.shared_resources.Clear("");
    for (const std::string& container : request->container()) {
      daemon_.shared_resources.Clear(container);
      // The default container also goes by the job's name.
      if (container == "localhost") daemon_.shared_resources.Clear("");
    }
    daemon_.allocator.ReleaseSpareBlocks();
    return grpc::Status::OK;
  }

  grpc::Status MakeCallable(ServerContext*,
                            const tf::MakeCallableRequest* request,
                            tf::MakeCallableResponse* response) override {
    return ToGrpc(InSession(*request, [&](ClientSession& session) {
      return session.MakeCallable(*request, *response);
    }));
  }

  grpc::Status RunCallable(ServerContext* context,
                           const tf::RunCallableRequest* request,
                           tf::RunCallableResponse* response) override {
    return ToGrpc(InSession(*request, [&](ClientSession& session) {
      CallWatcher::Call call(daemon_.calls,
                             [context] { return context->IsCancelled(); });
      return session.RunCallable(*request, call.cancellation(), *response);
    }));
  }

  grpc::Status ReleaseCallable(ServerContext*,
                               const tf::ReleaseCallableRequest* request,
                               tf::ReleaseCallableResponse*) override {
    return ToGrpc(InSession(*request, [&](ClientSession& session) {
      return session.ReleaseCallable(request->handle());
    }));
  }

 private:
  grpc::Status ServeStep(const ServerContext& context, StepStream& stream) {
    const std::optional<ParsedStepRequest> request = ReadStep(stream);
    if (!request) return {grpc::INTERNAL, "the request is no RunStepRequest"};
    tf::RunStepResponse response;
    const absl::Status status =
        InSession(request->message, [&](ClientSession& session) {
          CallWatcher::Call call(daemon_.calls,
                                 [&context] { return context.IsCancelled(); });
          return session.RunStep(*request, call.cancellation(), response);
        });
    if (!status.ok()) {
      grpc::Status failure = ToGrpc(status);
      if (!request->message.store_errors_in_response_body()) return failure;
      response.Clear();
      response.set_status_code(static_cast<tf::error::Code>(status.code()));
      response.set_status_error_message(failure.error_message());
    }
    // The last message leaves together with the status.
    stream.Write(response, grpc::WriteOptions().set_last_message());
    return grpc::Status::OK;
  }

  std::optional<ParsedStepRequest> ReadStep(StepStream& stream) {
    grpc::ByteBuffer buffer;
    std::vector<grpc::Slice> slices;
    if (!stream.Read(&buffer) || !buffer.Dump(&slices).ok())
      return std::nullopt;
    absl::Cord bytes;
    for (const grpc::Slice& slice : slices)
      bytes.Append(absl::MakeCordFromExternal(
          {reinterpret_cast<const char*>(slice.begin()), slice.size()},
          [slice] {}));
    return ParseStepRequest(bytes, daemon_.allocator);
  }

  template <typename Request>
  absl::Status InSession(
      const Request& request,
      absl::FunctionRef<absl::Status(ClientSession&)> serve) {
    ASSIGN_OR_RETURN(const std::shared_ptr<ClientSession> session,
                     daemon_.sessions.Find(request.session_handle(), Now()));
    return TagNode(serve(*session));
  }
  absl::Status Create(const ServerContext& context,
                      const tf::CreateSessionRequest& request,
                      tf::CreateSessionResponse& response) {
    response.set_session_handle(SessionTable::NewHandle());
    ASSIGN_OR_RETURN(
        std::shared_ptr<ClientSession> session,
        ClientSession::Create(request, response.session_handle(), daemon_));
    // A client that never learns the handle could not close it.
    if (context.IsCancelled()) return absl::CancelledError();
    return daemon_.sessions.Add(response.session_handle(), std::move(session),
                                Now());
  }

  absl::StatusOr<std::vector<Device>> DevicesOf(std::string_view handle) {
    if (handle.empty()) return daemon_.DefaultDevices();
    ASSIGN_OR_RETURN(const std::shared_ptr<ClientSession> session,
                     daemon_.sessions.Find(handle, Now()));
    return std::vector(session->devices().begin(), session->devices().end());
  }

  DaemonState& daemon_;
  // Tells a device from its namesake before a restart. Zero means invalid.
  const uint64_t first_incarnation_ =
      absl::Uniform<uint64_t>(absl::BitGen(), 1, uint64_t{1} << 63);
};

}  // namespace

std::unique_ptr<grpc::Service> MakeMasterService(DaemonState& daemon) {
  return std::make_unique<MasterService>(daemon);
}

}  // namespace stepscope
