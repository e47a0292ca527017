// Both ends of a Unix socket, at a path of any length. All descriptors are
// non-blocking, as gRPC needs them.

#ifndef STEPSCOPE_DAEMON_TRANSPORT_UNIX_SOCKET_H_
#define STEPSCOPE_DAEMON_TRANSPORT_UNIX_SOCKET_H_

#include <string>

#include "absl/status/statusor.h"
#include "daemon/transport/file_descriptor.h"

namespace stepscope {

// Only this user can connect. Replaces a socket that is already at `path`
// only if nobody listens on it, and otherwise fails with ALREADY_EXISTS.
absl::StatusOr<FileDescriptor> ListenOnUnixSocket(const std::string& path);

// UNAVAILABLE if nobody listens.
absl::StatusOr<FileDescriptor> ConnectToUnixSocket(const std::string& path);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_TRANSPORT_UNIX_SOCKET_H_
