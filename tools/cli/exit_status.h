// What the command line's exit status means.

#ifndef STEPSCOPE_TOOLS_CLI_EXIT_STATUS_H_
#define STEPSCOPE_TOOLS_CLI_EXIT_STATUS_H_

namespace stepscope {

enum class ExitStatus {
  kSuccess = 0,
  // An error, or a check that ran and found a fault.
  kFailure = 1,
  kWrongUsage = 2,
  // A gate cannot tell whether the change is within its limit.
  kCannotTell = 3,
};

}  // namespace stepscope

#endif  // STEPSCOPE_TOOLS_CLI_EXIT_STATUS_H_
