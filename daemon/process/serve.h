// The daemon's life: it takes its state directory, opens its sockets, and
// admits clients until it is told to stop.

#ifndef STEPSCOPE_DAEMON_PROCESS_SERVE_H_
#define STEPSCOPE_DAEMON_PROCESS_SERVE_H_

#include "absl/status/status.h"
#include "daemon/process/flags.h"

namespace stepscope {

// Fails only while starting, or restarting after a GPU has failed. Call it
// before there is a second thread, because it takes over SIGINT and SIGTERM.
absl::Status Serve(Flags flags);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_PROCESS_SERVE_H_
