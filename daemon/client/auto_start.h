// Gets a client a daemon of its own build. It starts a daemon, or replaces an
// outdated daemon that nobody is using.

#ifndef STEPSCOPE_DAEMON_CLIENT_AUTO_START_H_
#define STEPSCOPE_DAEMON_CLIENT_AUTO_START_H_

#include "absl/status/statusor.h"
#include "daemon/client/client_options.h"
#include "daemon/client/connection.h"
#include "daemon/process/state_dir.h"

namespace stepscope {

// Does only as much as `options` allow. Safe when several clients do it at
// once.
absl::StatusOr<Connection> ConnectOrStart(const Destination& destination,
                                          const ClientOptions& options);

// Waits for the daemon `pid`, which is stopping, to let go of its directory. It
// does not wait for another daemon that has the directory by then. A `pid` of 0
// stands for any.
absl::Status WaitUntilFree(const StateDir& directory, int64_t pid);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_CLIENT_AUTO_START_H_
