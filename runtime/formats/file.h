// Whole files in and out. Every error names the file and the cause.

#ifndef STEPSCOPE_RUNTIME_FORMATS_FILE_H_
#define STEPSCOPE_RUNTIME_FORMATS_FILE_H_

#include <cstdint>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace stepscope {

// The most that one protobuf message can hold.
inline constexpr int64_t kMaxFileBytes = std::numeric_limits<int32_t>::max();

// Reads a regular file or a pipe. A regular file over `max_bytes` is refused
// before any of it is read.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path,
                                     int64_t max_bytes = kMaxFileBytes);

// Creates or replaces a file. If that fails, the old contents are still there.
absl::Status WriteFile(const std::filesystem::path& path,
                       std::string_view contents);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_FILE_H_
