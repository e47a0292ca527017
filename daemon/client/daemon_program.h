// Finds the stepscoped that belongs to this program, and starts it.

#ifndef STEPSCOPE_DAEMON_CLIENT_DAEMON_PROGRAM_H_
#define STEPSCOPE_DAEMON_CLIENT_DAEMON_PROGRAM_H_

#include <sys/types.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace stepscope {

// Looks beside this program's real file, then where Bazel puts the daemon.
absl::StatusOr<std::string> FindDaemonProgram();

// Starts `command`, whose first word is a path. With a `log_path`, the child is
// detached: it has a session of its own, writes to that file, and keeps no
// descriptor of ours, so nobody who reads our output waits for it.
absl::StatusOr<pid_t> Spawn(std::vector<std::string> command,
                            const std::string& log_path = "");

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_CLIENT_DAEMON_PROGRAM_H_
