// Carries a TCP connection to a Unix socket. TensorFlow reaches its peers only
// by TCP, while SSH can keep other users out of a tunnel only if it begins at a
// Unix socket.

#ifndef STEPSCOPE_DAEMON_TRANSPORT_FORWARD_H_
#define STEPSCOPE_DAEMON_TRANSPORT_FORWARD_H_

#include <string>

#include "absl/status/status.h"
#include "daemon/transport/file_descriptor.h"

namespace stepscope {

// Returns at once. Bytes are copied both ways, on threads of their own, until
// either end closes. UNAVAILABLE if nobody listens at `socket_path`.
absl::Status Forward(FileDescriptor connection, const std::string& socket_path);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_TRANSPORT_FORWARD_H_
