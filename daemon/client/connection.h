// One connection to a daemon that is already running.

#ifndef STEPSCOPE_DAEMON_CLIENT_CONNECTION_H_
#define STEPSCOPE_DAEMON_CLIENT_CONNECTION_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/client/client_options.h"
#include "daemon/process/state_dir.h"
#include "proto/stepscope/inspector.grpc.pb.h"

namespace stepscope {

// Where a daemon is expected.
struct Destination {
  static absl::StatusOr<Destination> Of(const ClientOptions& options);

  // A socket's path, or "HOST:PORT".
  std::string address;
  bool is_tcp = false;
  // Empty if the connection has no TLS.
  std::string tls_dir;
  // Absent if the user named a target.
  std::optional<StateDir> state_dir;
};

struct Connection {
  // Succeeds once the daemon has answered. UNAVAILABLE if there is none.
  static absl::StatusOr<Connection> Open(const Destination& destination);

  // Gives up on a daemon that hangs. UNAVAILABLE if it is gone or stopping.
  absl::StatusOr<proto::DaemonStatus> GetStatus() const;

  absl::Status RequestStop(bool only_if_idle) const;

  std::shared_ptr<grpc::ChannelInterface> channel;
  std::shared_ptr<proto::Inspector::Stub> stub;
  // The daemon's status at the time of Open.
  proto::DaemonStatus daemon;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_CLIENT_CONNECTION_H_
