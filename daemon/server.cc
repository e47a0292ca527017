#include "daemon/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/passive_listener.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <chrono>
#include <utility>

#include "daemon/daemon_state.h"
#include "daemon/inspector_service.h"
#include "daemon/master/master_service.h"

namespace stepscope {
namespace {

// How long the last replies may take to leave when the daemon stops.
constexpr std::chrono::seconds kGracePeriod(2);

// HTTP/2 starts with a 64 KiB window and 16 KiB frames, which would make a
// large feed wait for many round trips.
constexpr int kWindowBytes = 64 << 20;
constexpr int kFrameBytes = 4 << 20;

}  // namespace

struct Server::Parts {
  DaemonState& daemon;
  std::unique_ptr<grpc::Service> inspector;
  std::unique_ptr<grpc::Service> master;
  std::unique_ptr<grpc::Server> server;
  std::unique_ptr<grpc::experimental::PassiveListener> entrance;
};

absl::StatusOr<std::unique_ptr<Server>> Server::Start(DaemonState& daemon) {
  auto parts = std::make_unique<Parts>(daemon, MakeInspectorService(daemon),
                                       MakeMasterService(daemon));
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.RegisterService(parts->inspector.get());
  builder.RegisterService(parts->master.get());
  builder.SetMaxReceiveMessageSize(-1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES,
                             kWindowBytes);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, kFrameBytes);
  builder.experimental().AddPassiveListener(grpc::InsecureServerCredentials(),
                                            parts->entrance);
  parts->server = builder.BuildAndStart();
  if (parts->server == nullptr)
    return absl::InternalError("the gRPC server did not start");
  return std::unique_ptr<Server>(new Server(std::move(parts)));
}

Server::Server(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

Server::~Server() {
  parts_->server->GetHealthCheckService()->Shutdown();
  // Not UNAVAILABLE, on which a TensorFlow client would try the step again.
  parts_->daemon.calls.CancelAll(
      absl::CancelledError("the daemon was stopped"));
  parts_->server->Shutdown(std::chrono::system_clock::now() + kGracePeriod);
}

absl::Status Server::Adopt(FileDescriptor connection) {
  return parts_->entrance->AcceptConnectedFd(connection.Release());
}

}  // namespace stepscope
