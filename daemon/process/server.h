// The gRPC server with all of the daemon's services. It opens no socket itself.

#ifndef STEPSCOPE_DAEMON_PROCESS_SERVER_H_
#define STEPSCOPE_DAEMON_PROCESS_SERVER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "daemon/transport/file_descriptor.h"

namespace stepscope {

struct DaemonState;

class Server {
 public:
  // `daemon` must outlive it. Unless `tls_dir` is empty, TCP connections use
  // mutual TLS.
  static absl::StatusOr<std::unique_ptr<Server>> Start(
      DaemonState& daemon, const std::string& tls_dir);

  // Cancels what is running, and waits for it to end. Every call that is cut
  // short gets UNAVAILABLE, and no client can hold it up for long.
  ~Server();

  // Serves a connected, non-blocking socket.
  absl::Status Adopt(FileDescriptor connection, bool is_tcp);

 private:
  struct Parts;

  explicit Server(std::unique_ptr<Parts> parts);

  const std::unique_ptr<Parts> parts_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_PROCESS_SERVER_H_
