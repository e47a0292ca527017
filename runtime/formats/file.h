// Whole files in and out. Every error names the file and the cause.

#ifndef STEPSCOPE_RUNTIME_FORMATS_FILE_H_
#define STEPSCOPE_RUNTIME_FORMATS_FILE_H_

#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace stepscope {

// The most that one protobuf message can hold.
inline constexpr int64_t kMaxFileBytes = std::numeric_limits<int32_t>::max();

// Opens a regular file or a pipe, and calls `use` with the descriptor and, for
// a regular file, the size. A file larger than `max_bytes` is refused before
// any of it is read.
absl::Status WithOpenFile(
    const std::filesystem::path& path, int64_t max_bytes,
    absl::FunctionRef<absl::Status(int fd, std::optional<int64_t> size)> use);

// Reads all of a regular file or a pipe.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path,
                                     int64_t max_bytes = kMaxFileBytes);

// `fd` must be the result of the open() call that was just made for `path`. If
// it is negative, this reports the cause from errno.
absl::Status WriteAndClose(int fd, std::string_view contents,
                           const std::filesystem::path& path);

// The new contents of a file, written under a temporary name. Publish() renames
// them to the file's name. Without that call, the destructor removes them.
class PendingFile {
 public:
  // Follows symbolic links. A target that cannot be replaced by renaming is
  // written at once: a pipe, a device, or a descriptor of this process such as
  // /dev/stdout.
  static absl::StatusOr<PendingFile> Write(const std::filesystem::path& path,
                                           std::string_view contents);
  PendingFile(PendingFile&& other) noexcept;
  ~PendingFile();

  // Returns the path that was given to Write().
  const std::filesystem::path& path() const { return path_; }

  absl::Status Publish();

 private:
  explicit PendingFile(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path path_;
  std::filesystem::path target_;
  // The temporary name. It is empty if there is nothing left to publish.
  std::filesystem::path draft_;
};

// Creates or replaces a file. After a failure or a crash, the file has either
// its old contents or all of the new contents.
absl::Status WriteFile(const std::filesystem::path& path,
                       std::string_view contents);

// Returns an absolute path without symbolic links. Unlike /dev/stdin, for
// example, that path still names the same file after this process has exited.
std::string CanonicalPath(const std::filesystem::path& path);

// Returns an unused, hidden name in the same folder as `path`.
std::filesystem::path DraftPathFor(const std::filesystem::path& path);

// Waits until a file's contents, or a folder's names, are on disk.
absl::Status SyncToDisk(const std::filesystem::path& path);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_FILE_H_
