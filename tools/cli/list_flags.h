// The flags that take several values, such as `--fetch a b`. Such a flag takes
// every word up to the next flag, so in `--fetch a b model.pb` it takes the
// model too. TakeFileOperand takes the model back from the flag.

#ifndef STEPSCOPE_TOOLS_CLI_LIST_FLAGS_H_
#define STEPSCOPE_TOOLS_CLI_LIST_FLAGS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "tools/cli/arguments.h"

namespace stepscope {

enum class ListFlag {
  kFeed,
  kShape,
  kFetch,
  kRunNode,
  kInit,
  kUnset,
  kFaster,
  kSet
};

// One occurrence of a list flag on the command line, with its values.
struct ListFlagUse {
  ListFlag flag;
  std::vector<std::string> values;
};

// Removes and returns the value that is most likely a file and not the flag's
// own, or nothing if no flag has a value to spare.
std::string TakeFileOperand(std::vector<ListFlagUse>& uses);

// Fails for a value that is not in its flag's syntax.
absl::Status ApplyListFlags(const std::vector<ListFlagUse>& uses,
                            Arguments& arguments);

}  // namespace stepscope

#endif  // STEPSCOPE_TOOLS_CLI_LIST_FLAGS_H_
