// Lists the files that match a pattern, as TensorFlow's MatchingFiles does.

#ifndef STEPSCOPE_RUNTIME_FORMATS_RECORDS_FILE_PATTERN_H_
#define STEPSCOPE_RUNTIME_FORMATS_RECORDS_FILE_PATTERN_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/core/cancellation.h"
#include "runtime/ops/file_access.h"

namespace stepscope {

// Returns the matches in order. They are spelt as the pattern is, with symbolic
// links unresolved, because programs take labels from the names of folders.
// Fails with PERMISSION_DENIED if a folder to list, or a match, may not be
// read.
absl::StatusOr<std::vector<std::string>> ListMatches(
    std::string_view pattern, const FileAccess& files,
    const Cancellation& cancellation);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_RECORDS_FILE_PATTERN_H_
