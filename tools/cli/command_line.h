// The commands and flags of `stepscope`, and their help.

#ifndef STEPSCOPE_TOOLS_CLI_COMMAND_LINE_H_
#define STEPSCOPE_TOOLS_CLI_COMMAND_LINE_H_

#include <string>
#include <variant>
#include <vector>

#include "tools/cli/arguments.h"

namespace stepscope {

// The answer to --help or --version.
struct HelpText {
  std::string text;
};

struct UsageError {
  std::string message;
};

// `words` leaves out the program's name.
std::variant<Arguments, HelpText, UsageError> ParseCommandLine(
    const std::vector<std::string>& words);

}  // namespace stepscope

#endif  // STEPSCOPE_TOOLS_CLI_COMMAND_LINE_H_
