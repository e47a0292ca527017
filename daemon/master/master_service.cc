#include "daemon/master/master_service.h"

#include <functional>
#include <utility>

#include "daemon/master/master_session.h"
#include "daemon/state/daemon_state.h"
#include "daemon/transport/byte_buffer.h"
#include "daemon/transport/grpc_status.h"
#include "daemon/transport/node_tag.h"
#include "proto/tensorflow/master_service.grpc.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/pinned_feeds.h"

namespace stepscope {
namespace {

namespace tf = tensorflow;
using grpc::ServerContext;
template <typename Response>
using RawStream = grpc::ServerUnaryStreamer<grpc::ByteBuffer, Response>;

// The result is the only holder of the request's buffers.
template <typename Response>
std::optional<absl::Cord> ReadBytes(RawStream<Response>& stream) {
  grpc::ByteBuffer buffer;
  if (!stream.Read(&buffer)) return std::nullopt;
  return CordOf(buffer);
}

SessionTable::Time Now() { return std::chrono::steady_clock::now(); }

class MasterService final : public tf::MasterService::Service {
 public:
  explicit MasterService(DaemonState& daemon) : daemon_(daemon) {
    ServeRawBytes("RunStep", &MasterService::ServeStep);
    ServeRawBytes("RunCallable", &MasterService::ServeCallable);
  }

  grpc::Status CreateSession(ServerContext* context,
                             const tf::CreateSessionRequest* request,
                             tf::CreateSessionResponse* response) override {
    return ToClient(TagNode(Create(*context, *request, *response)));
  }

  grpc::Status ExtendSession(ServerContext*,
                             const tf::ExtendSessionRequest* request,
                             tf::ExtendSessionResponse* response) override {
    return ToClient(InSession(*request, [&](MasterSession& session) {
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
    return ToGrpc(List(request->session_handle(), *response));
  }

  grpc::Status PartialRunSetup(ServerContext*,
                               const tf::PartialRunSetupRequest* request,
                               tf::PartialRunSetupResponse* response) override {
    return ToClient(InSession(*request, [&](MasterSession& session) {
      return session.SetUpPartialRun(*request, *response);
    }));
  }

  grpc::Status Reset(ServerContext*, const tf::ResetRequest* request,
                     tf::ResetResponse*) override {
    for (const std::shared_ptr<MasterSession>& session :
         daemon_.sessions.RemoveAll())
      session->Close();
    daemon_.ClearContainers(
        {request->container().begin(), request->container().end()});
    return ToGrpc(ResetOtherTasks(*request, daemon_.task));
  }

  grpc::Status MakeCallable(ServerContext*,
                            const tf::MakeCallableRequest* request,
                            tf::MakeCallableResponse* response) override {
    return ToClient(InSession(*request, [&](MasterSession& session) {
      return session.MakeCallable(*request, *response);
    }));
  }

  grpc::Status ReleaseCallable(ServerContext*,
                               const tf::ReleaseCallableRequest* request,
                               tf::ReleaseCallableResponse*) override {
    return ToClient(InSession(*request, [&](MasterSession& session) {
      return session.ReleaseCallable(request->handle());
    }));
  }

 private:
  // A client takes UNAVAILABLE to be about its master, and sends the request
  // again, so another task's becomes ABORTED.
  grpc::Status ToClient(const absl::Status& status) const {
    return ToGrpc(daemon_.Answer(absl::IsUnavailable(status)
                                     ? absl::AbortedError(status.message())
                                     : status));
  }

  // Does what the generated WithStreamedUnaryMethod does, but for raw bytes.
  template <typename Response>
  void ServeRawBytes(
      std::string_view method,
      grpc::Status (MasterService::*serve)(const ServerContext&, absl::Cord,
                                           RawStream<Response>&)) {
    const int index = tf::RunStepRequest::descriptor()
                          ->file()
                          ->pool()
                          ->FindMethodByName(
                              absl::StrCat("tensorflow.MasterService.", method))
                          ->index();
    MarkMethodStreamed(
        index,
        new grpc::internal::StreamedUnaryHandler<grpc::ByteBuffer, Response>(
            [this, serve](ServerContext* context,
                          RawStream<Response>* stream) -> grpc::Status {
              std::optional<absl::Cord> bytes = ReadBytes(*stream);
              if (!bytes) return {grpc::INTERNAL, "the call has no request"};
              return (this->*serve)(*context, *std::move(bytes), *stream);
            }));
  }

  grpc::Status ServeStep(const ServerContext& context, absl::Cord bytes,
                         RawStream<tf::RunStepResponse>& stream) {
    const std::optional<ParsedStepRequest> request = ParseStepRequest(
        std::move(bytes), std::bind_front(&MasterService::MemoryForFeed, this));
    if (!request) return {grpc::INTERNAL, "the request is no RunStepRequest"};
    tf::RunStepResponse response;
    const absl::Status status =
        InSession(request->message, [&](MasterSession& session) {
          CallWatcher::Call call(daemon_.calls,
                                 [&context] { return context.IsCancelled(); });
          return session.RunStep(*request, call.cancellation(), response);
        });
    if (!status.ok()) {
      if (!request->message.store_errors_in_response_body())
        return ToClient(status);
      response.Clear();
      response.set_status_code(static_cast<tf::error::Code>(status.code()));
      response.set_status_error_message(ToWireMessage(status.message()));
    }
    // The last message leaves together with the status.
    stream.Write(response, grpc::WriteOptions().set_last_message());
    return grpc::Status::OK;
  }

  grpc::Status ServeCallable(const ServerContext& context, absl::Cord bytes,
                             RawStream<tf::RunCallableResponse>& stream) {
    const std::optional<ParsedCallableRequest> request = ParseCallableRequest(
        std::move(bytes), std::bind_front(&MasterService::MemoryForFeed, this));
    if (!request)
      return {grpc::INTERNAL, "the request is no RunCallableRequest"};
    tf::RunCallableResponse response;
    const absl::Status status =
        InSession(request->message, [&](MasterSession& session) {
          CallWatcher::Call call(daemon_.calls,
                                 [&context] { return context.IsCancelled(); });
          return session.RunCallable(*request, call.cancellation(), response);
        });
    if (status.ok())
      stream.Write(response, grpc::WriteOptions().set_last_message());
    return ToClient(status);
  }

  TensorMemory MemoryForFeed(std::string_view handle, int64_t bytes) {
    const auto session = daemon_.sessions.Find(handle, Now());
    return {daemon_.allocator,
            session.ok() ? PinnedAllocatorForFeeds((*session)->devices(), bytes)
                         : nullptr};
  }

  template <typename Request>
  absl::Status InSession(
      const Request& request,
      absl::FunctionRef<absl::Status(MasterSession&)> serve) {
    ASSIGN_OR_RETURN(const std::shared_ptr<MasterSession> session,
                     daemon_.sessions.Find(request.session_handle(), Now()));
    return daemon_.Answer(TagNode(serve(*session)));
  }

  absl::Status Create(const ServerContext& context,
                      const tf::CreateSessionRequest& request,
                      tf::CreateSessionResponse& response) {
    response.set_session_handle(SessionTable::NewHandle());
    CallWatcher::Call call(daemon_.calls,
                           [&context] { return context.IsCancelled(); });
    ASSIGN_OR_RETURN(std::shared_ptr<MasterSession> session,
                     MasterSession::Create(request, response.session_handle(),
                                           daemon_, call.cancellation()));
    // A client that never learns the handle could not close it.
    if (context.IsCancelled()) return absl::CancelledError();
    return daemon_.sessions.Add(response.session_handle(), std::move(session),
                                Now());
  }

  absl::Status List(std::string_view handle,
                    tf::ListDevicesResponse& response) {
    std::vector<Device> devices;
    if (handle.empty()) {
      ASSIGN_OR_RETURN(devices, daemon_.DefaultDevices(daemon_.task.name));
    } else {
      ASSIGN_OR_RETURN(const std::shared_ptr<MasterSession> session,
                       daemon_.sessions.Find(handle, Now()));
      devices.assign(session->devices().begin(), session->devices().end());
      for (const tf::DeviceAttributes& device : session->other_devices())
        *response.add_remote_device() = device;
    }
    for (const Device& device : devices)
      daemon_.task.Describe(device, *response.add_local_device());
    return absl::OkStatus();
  }

  DaemonState& daemon_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeMasterService(DaemonState& daemon) {
  return std::make_unique<MasterService>(daemon);
}

}  // namespace stepscope
