#include "daemon/client/connection.h"

#include <grpcpp/channel.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/create_channel_posix.h>
#include <grpcpp/security/credentials.h>

#include <chrono>
#include <cstdlib>

#include "absl/strings/strip.h"
#include "daemon/transport/channel_arguments.h"
#include "daemon/transport/grpc_status.h"
#include "daemon/transport/tls.h"
#include "daemon/transport/unix_socket.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

// For the calls that a live daemon answers at once.
constexpr std::chrono::seconds kPatience(30);

Destination OfTarget(std::string_view target, const ClientOptions& options) {
  if (absl::ConsumePrefix(&target, "unix://") ||
      absl::ConsumePrefix(&target, "unix:")) {
    return {.address = std::string(target)};
  }
  absl::ConsumePrefix(&target, "grpc://");
  const char* tls_dir = std::getenv("STEPSCOPE_TLS_DIR");
  return {.address = std::string(target),
          .is_tcp = target.find(':') != std::string_view::npos &&
                    target.find('/') == std::string_view::npos,
          .tls_dir = options.tls_dir.empty() && tls_dir != nullptr
                         ? tls_dir
                         : options.tls_dir};
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenChannel(
    const Destination& destination) {
  grpc::ChannelArguments arguments = DirectChannelArguments();
  if (destination.is_tcp) {
    ASSIGN_OR_RETURN(const auto credentials,
                     destination.tls_dir.empty()
                         ? grpc::InsecureChannelCredentials()
                         : ClientTls(destination.tls_dir));
    return grpc::CreateCustomChannel("dns:///" + destination.address,
                                     credentials, arguments);
  }
  ASSIGN_OR_RETURN(FileDescriptor socket,
                   ConnectToUnixSocket(destination.address));
  arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, "localhost");
  return grpc::CreateCustomInsecureChannelFromFd("stepscoped", socket.Release(),
                                                 arguments);
}

absl::Status Explain(const absl::Status& failure,
                     const Destination& destination) {
  if (absl::IsUnimplemented(failure)) {
    return FailedPrecondition("the server at '", destination.address,
                              "' is not a Stepscope daemon; check --target");
  }
  if (absl::IsDeadlineExceeded(failure)) {
    return absl::DeadlineExceededError(absl::StrCat(
        "the daemon at '", destination.address, "' did not answer within ",
        kPatience.count(), " seconds; check whether stepscoped is suspended"));
  }
  if (!absl::IsUnavailable(failure) && !absl::IsCancelled(failure))
    return failure;
  if (destination.state_dir) {
    return absl::UnavailableError(
        absl::StrCat("no daemon is running in the state directory '",
                     destination.state_dir->path(), "'"));
  }
  if (destination.is_tcp && !destination.tls_dir.empty()) {
    return absl::UnavailableError(absl::StrCat(
        "no daemon answers at '", destination.address, "' over TLS (",
        failure.message(),
        "); check that one authority signed both sides' --tls-dir"));
  }
  return absl::UnavailableError(
      absl::StrCat("no daemon answers at '", destination.address,
                   "'; check that stepscoped listens there as the same user",
                   destination.is_tcp ? " and needs no --tls-dir" : "",
                   ", or leave out "
                   "--target and STEPSCOPE_TARGET to use your own"));
}

}  // namespace

absl::StatusOr<Destination> Destination::Of(const ClientOptions& options) {
  if (!options.target.empty()) return OfTarget(options.target, options);
  const char* target = std::getenv("STEPSCOPE_TARGET");
  if (options.state_dir.empty() && target != nullptr && *target != '\0')
    return OfTarget(target, options);
  ASSIGN_OR_RETURN(const StateDir directory,
                   StateDir::Resolve(options.state_dir));
  return Destination{.address = directory.socket_path(),
                     .state_dir = directory};
}

absl::StatusOr<Connection> Connection::Open(const Destination& destination) {
  const auto channel = OpenChannel(destination);
  if (!channel.ok()) return Explain(channel.status(), destination);
  Connection connection = {.channel = *channel,
                           .stub = proto::Inspector::NewStub(*channel)};
  absl::StatusOr<proto::DaemonStatus> daemon = connection.GetStatus();
  if (!daemon.ok()) return Explain(daemon.status(), destination);
  connection.daemon = *std::move(daemon);
  return connection;
}

absl::StatusOr<proto::DaemonStatus> Connection::GetStatus() const {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kPatience);
  proto::DaemonStatus status;
  RETURN_IF_ERROR(FromGrpc(stub->GetStatus(&context, {}, &status)));
  return status;
}

absl::Status Connection::RequestStop(bool only_if_idle) const {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kPatience);
  proto::StopRequest request;
  request.set_only_if_idle(only_if_idle);
  proto::StopResponse response;
  absl::Status status = FromGrpc(stub->Stop(&context, request, &response));
  // These mean that it was already on its way out.
  if (absl::IsUnavailable(status) || absl::IsCancelled(status))
    return absl::OkStatus();
  return status;
}

}  // namespace stepscope
