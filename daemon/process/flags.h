// The command line of stepscoped.

#ifndef STEPSCOPE_DAEMON_PROCESS_FLAGS_H_
#define STEPSCOPE_DAEMON_PROCESS_FLAGS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "daemon/cluster/cluster_spec.h"
#include "daemon/transport/tcp_address.h"
#include "runtime/ops/file_access.h"

namespace stepscope {

// A loopback port for the daemon's user, which leads to a Unix socket.
struct ForwardedPort {
  TcpAddress address;
  // The path is absolute.
  std::string socket_path;
};

struct Flags {
  // Loopback, unless there is TLS or the user said --insecure.
  std::optional<TcpAddress> listen;
  std::vector<ForwardedPort> forwards;
  // These two are empty if not given.
  std::string state_dir;
  std::string config_file;
  // Empty if the TCP address has no TLS.
  std::string tls_dir;
  // Empty for the plug-in that came with the daemon.
  std::string gpu_plugin;
  FileAccess allowed_files;
  // Empty outside a cluster.
  Membership membership;
  int64_t memory_limit_bytes = 0;
  bool auto_started = false;
  // With 0, the daemon never exits for being idle.
  int idle_timeout_seconds = 0;
};

// The flags, or else the exit status after printing help, the version or what
// is wrong.
std::variant<Flags, int> ParseFlags(int argc, const char* const* argv);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_PROCESS_FLAGS_H_
