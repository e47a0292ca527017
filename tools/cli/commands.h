// What each command asks of the daemon.

#ifndef STEPSCOPE_TOOLS_CLI_COMMANDS_H_
#define STEPSCOPE_TOOLS_CLI_COMMANDS_H_

#include <string>

#include "absl/status/statusor.h"
#include "daemon/client/client_options.h"
#include "tools/cli/arguments.h"
#include "tools/cli/exit_status.h"

namespace stepscope {

// Runs a command, and returns the text for standard output. Mistakes in the
// user's own files are found before any daemon is started. Sets `exit_status`
// if a check, such as a gate, ran but did not pass.
absl::StatusOr<std::string> Execute(const Arguments& arguments,
                                    const ClientOptions& daemon,
                                    ExitStatus& exit_status);

}  // namespace stepscope

#endif  // STEPSCOPE_TOOLS_CLI_COMMANDS_H_
