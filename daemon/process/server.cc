#include "daemon/process/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/passive_listener.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <chrono>
#include <utility>
#include <vector>

#include "daemon/eager/eager_service.h"
#include "daemon/inspector/inspector_service.h"
#include "daemon/master/master_service.h"
#include "daemon/process/stop_hooks.h"
#include "daemon/state/daemon_state.h"
#include "daemon/transport/adopted_sockets.h"
#include "daemon/transport/tls.h"
#include "daemon/transport/windows.h"
#include "daemon/worker/worker_service.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

// How long the last replies may take to leave when the daemon stops.
constexpr absl::Duration kGracePeriod = absl::Seconds(2);

}  // namespace

struct Server::Parts {
  DaemonState& daemon;
  std::vector<std::unique_ptr<grpc::Service>> services;
  std::unique_ptr<grpc::Server> server;
  std::unique_ptr<grpc::experimental::PassiveListener> entrance;
  // Null without TLS.
  std::unique_ptr<grpc::experimental::PassiveListener> tls_entrance;
  AdoptedSockets sockets;
};

absl::StatusOr<std::unique_ptr<Server>> Server::Start(
    DaemonState& daemon, const std::string& tls_dir) {
  auto parts = std::make_unique<Parts>(daemon);
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  for (const auto make :
       {MakeInspectorService, MakeMasterService, MakeWorkerService,
        MakeCollectivesService, MakeEagerService})
    builder.RegisterService(parts->services.emplace_back(make(daemon)).get());
  CountCallsInFlight();
  std::vector<
      std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>>
      interceptors;
  interceptors.push_back(MakeLateCallRefuser(daemon));
  builder.experimental().SetInterceptorCreators(std::move(interceptors));
  builder.SetMaxReceiveMessageSize(-1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES,
                             kWindowBytes);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, kFrameBytes);
  builder.experimental().AddPassiveListener(grpc::InsecureServerCredentials(),
                                            parts->entrance);
  if (!tls_dir.empty()) {
    ASSIGN_OR_RETURN(auto credentials, ServerTls(tls_dir));
    builder.experimental().AddPassiveListener(std::move(credentials),
                                              parts->tls_entrance);
  }
  parts->server = builder.BuildAndStart();
  if (parts->server == nullptr)
    return absl::InternalError("the gRPC server did not start");
  return std::unique_ptr<Server>(new Server(std::move(parts)));
}

Server::Server(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

Server::~Server() {
  parts_->server->GetHealthCheckService()->Shutdown();
  parts_->daemon.task.steps.AbortAll(parts_->daemon.StoppedError());
  parts_->daemon.calls.CancelAll(parts_->daemon.StoppedError());
  WaitForCallsInFlight(kGracePeriod);
  // A client takes a closed connection for UNAVAILABLE too.
  parts_->sockets.HangUp();
  parts_->server->Shutdown(std::chrono::system_clock::now());
}

absl::Status Server::Adopt(FileDescriptor connection, bool is_tcp) {
  const auto& entrance = is_tcp && parts_->tls_entrance != nullptr
                             ? parts_->tls_entrance
                             : parts_->entrance;
  parts_->sockets.Add(connection.get());
  return entrance->AcceptConnectedFd(connection.Release());
}

}  // namespace stepscope
