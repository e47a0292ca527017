// What each command asks of the daemon.

#ifndef STEPSCOPE_TOOLS_CLI_COMMANDS_H_
#define STEPSCOPE_TOOLS_CLI_COMMANDS_H_

#include <string>

#include "absl/status/statusor.h"
#include "daemon/client/client_options.h"
#include "tools/cli/arguments.h"

namespace stepscope {

// Returns what belongs on standard output. A mistake in the user's own files is
// found before any daemon is started. `passed` is cleared by a check that ran,
// and found a fault.
absl::StatusOr<std::string> Execute(const Arguments& arguments,
                                    const ClientOptions& daemon, bool& passed);

}  // namespace stepscope

#endif  // STEPSCOPE_TOOLS_CLI_COMMANDS_H_
