// Replaces the daemon by a new one in the same process, which is the only way
// to recover from a sticky CUDA error. Whoever started the daemon sees nothing
// of it: the process id, the flags, the log and the TCP ports stay, and the
// state directory is never without an owner, so no client starts a daemon of
// its own meanwhile.

#ifndef STEPSCOPE_DAEMON_PROCESS_RESTART_H_
#define STEPSCOPE_DAEMON_PROCESS_RESTART_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "daemon/transport/file_descriptor.h"

namespace stepscope {

// What one daemon leaves to the next.
struct Handover {
  // What StateDir::Own gave. If it is not open, the next daemon must ask again.
  FileDescriptor ownership;
  // "HOST:PORT" for each TCP listener, in the order in which they were opened.
  std::vector<std::string> tcp_addresses;
};

// Returns what the previous daemon left, which is empty unless this daemon was
// restarted. It changes the environment, so call it before there is a second
// thread.
Handover TakeOver();

// Returns only if it fails.
absl::Status Restart(const Handover& handover);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_PROCESS_RESTART_H_
