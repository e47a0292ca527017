// Finds the newest profile in a log folder. TensorFlow and JAX write each
// profile to LOGS/plugins/profile/DATE, with a file for each host.

#ifndef STEPSCOPE_RUNTIME_TRACE_IMPORT_PROFILE_FILES_H_
#define STEPSCOPE_RUNTIME_TRACE_IMPORT_PROFILE_FILES_H_

#include <filesystem>
#include <vector>

#include "absl/status/statusor.h"

namespace stepscope {

// Returns the .xplane.pb of each host, or else a single file of another format.
absl::StatusOr<std::vector<std::filesystem::path>> FindNewestProfile(
    const std::filesystem::path& folder);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_IMPORT_PROFILE_FILES_H_
