// Options for a test, as a user would write them.

#ifndef STEPSCOPE_RUNTIME_SESSION_SESSION_TESTING_H_
#define STEPSCOPE_RUNTIME_SESSION_SESSION_TESTING_H_

#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "runtime/options/option_paths.h"

namespace stepscope {

// Each is "path=value".
inline proto::Options OptionsOf(const std::vector<std::string>& assignments) {
  proto::Options options;
  for (const std::string& assignment : assignments) {
    const std::pair<std::string, std::string> sides =
        absl::StrSplit(assignment, absl::MaxSplits('=', 1));
    EXPECT_EQ(SetOption(options, sides.first, sides.second), absl::OkStatus());
  }
  return options;
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_SESSION_TESTING_H_
