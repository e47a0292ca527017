// The commands that compare runs, predict from one, and search for a better
// config. Each gives its standard output.

#ifndef STEPSCOPE_TOOLS_CLI_ANALYSIS_COMMANDS_H_
#define STEPSCOPE_TOOLS_CLI_ANALYSIS_COMMANDS_H_

#include <string>

#include "absl/status/statusor.h"
#include "daemon/client/client_options.h"
#include "tools/cli/arguments.h"
#include "tools/cli/printer.h"

namespace stepscope {

// Clears `passed` if the second run is slower than --fail-if-slower allows.
absl::StatusOr<std::string> CompareCommand(const Arguments& arguments,
                                           const ClientOptions& daemon,
                                           const Printer& printer,
                                           bool& passed);

absl::StatusOr<std::string> PredictCommand(const Arguments& arguments,
                                           const ClientOptions& daemon,
                                           const Printer& printer);

// Clears `passed` if nothing fits the memory limit.
absl::StatusOr<std::string> TuneCommand(const Arguments& arguments,
                                        const ClientOptions& daemon,
                                        const Printer& printer, bool& passed);

}  // namespace stepscope

#endif  // STEPSCOPE_TOOLS_CLI_ANALYSIS_COMMANDS_H_
