// A listening socket, and the rule for who may come in through it. We accept
// connections ourselves and hand them to gRPC, which cannot ask who the peer
// is.

#ifndef STEPSCOPE_DAEMON_TRANSPORT_LISTENER_H_
#define STEPSCOPE_DAEMON_TRANSPORT_LISTENER_H_

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "daemon/transport/file_descriptor.h"
#include "daemon/transport/tcp_address.h"

namespace stepscope {

class Listener {
 public:
  // The socket's mode keeps other users out. The file goes with the listener,
  // unless another has taken its place.
  static absl::StatusOr<std::unique_ptr<Listener>> OnUnixSocket(
      const std::string& path);

  // Admits the processes of `only_user`, or else anyone. Port 0 picks a port.
  static absl::StatusOr<std::unique_ptr<Listener>> OnTcp(
      const TcpAddress& address, std::optional<uid_t> only_user);

  ~Listener();

  // The path, or "HOST:PORT".
  const std::string& address() const { return address_; }

  bool is_tcp() const { return is_tcp_; }

  // Whether the path of a Unix socket still leads to this listener.
  bool HasItsFile() const;

  // Readable while a connection waits.
  int descriptor() const { return socket_.get(); }

  // Never blocks: the result is not open if nobody waits. PERMISSION_DENIED
  // means that a peer was turned away.
  absl::StatusOr<FileDescriptor> Accept() const;

 private:
  Listener() = default;

  FileDescriptor socket_;
  std::string address_;
  // The device and inode of a Unix socket's file. No other file can get them
  // while the socket is open.
  std::optional<std::pair<dev_t, ino_t>> file_;
  bool is_tcp_ = false;
  std::optional<uid_t> only_user_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_TRANSPORT_LISTENER_H_
