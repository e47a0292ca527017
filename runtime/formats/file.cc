#include "runtime/formats/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

constexpr size_t kPipeChunkBytes = size_t{64} << 10;

absl::Status SystemError(int error, std::string_view verb,
                         const std::filesystem::path& path) {
  return {absl::ErrnoToStatusCode(error),
          absl::StrCat("cannot ", verb, " '", path.native(),
                       "': ", std::generic_category().message(error))};
}

absl::Status TooLarge(const std::filesystem::path& path, int64_t max_bytes) {
  return InvalidArgument("cannot read '", path.native(),
                         "': it is larger than the limit of ", max_bytes,
                         " bytes");
}

// Closes `fd`. Returns 0 or an errno value.
int WriteAndClose(int fd, std::string_view contents) {
  int error = 0;
  while (!contents.empty() && error == 0) {
    const ssize_t written = write(fd, contents.data(), contents.size());
    if (written >= 0) {
      contents.remove_prefix(written);
    } else if (errno != EINTR) {
      error = errno;
    }
  }
  if (close(fd) != 0 && error == 0) error = errno;
  return error;
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path,
                                     int64_t max_bytes) {
  // Without O_NONBLOCK, opening a pipe that nobody writes would wait for ever.
  const int fd =
      open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (fd < 0) return SystemError(errno, "read", path);
  const absl::Cleanup close_file = [fd] { close(fd); };
  struct stat info = {};
  if (fstat(fd, &info) != 0 || fcntl(fd, F_SETFL, 0) != 0)
    return SystemError(errno, "read", path);
  if (!S_ISREG(info.st_mode) && !S_ISFIFO(info.st_mode)) {
    return InvalidArgument("cannot read '", path.native(), "': it is a ",
                           S_ISDIR(info.st_mode) ? "directory" : "device",
                           ", not a file");
  }
  if (info.st_size > max_bytes) return TooLarge(path, max_bytes);

  // The spare byte lets the read that finds the end do so without growing.
  std::string contents(info.st_size + 1, '\0');
  size_t size = 0;
  while (true) {
    if (size == contents.size()) contents.resize(size + kPipeChunkBytes);
    const ssize_t got = read(fd, &contents[size], contents.size() - size);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) return SystemError(errno, "read", path);
    size += std::max<ssize_t>(got, 0);
    if (static_cast<int64_t>(size) > max_bytes)
      return TooLarge(path, max_bytes);
  }
  contents.resize(size);
  return contents;
}

absl::Status WriteFile(const std::filesystem::path& path,
                       std::string_view contents) {
  struct stat old = {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    // A pipe or a terminal cannot be replaced, only written.
    const int fd = open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY);
    const int error = fd < 0 ? errno : WriteAndClose(fd, contents);
    return error == 0 ? absl::OkStatus() : SystemError(error, "write", path);
  }
  // Renaming would replace even a file that is marked read-only.
  if (exists && access(path.c_str(), W_OK) != 0)
    return SystemError(errno, "write", path);

  std::error_code link_error;
  const std::filesystem::path target =
      exists ? std::filesystem::canonical(path, link_error) : path;
  if (link_error) return SystemError(link_error.value(), "write", path);
  static std::atomic<int> drafts = 0;
  const std::filesystem::path draft =
      target.parent_path() /
      absl::StrCat(".stepscope-", getpid(), "-", ++drafts);
  const int fd = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                      exists ? old.st_mode & ACCESSPERMS : DEFFILEMODE);
  if (fd < 0) return SystemError(errno, "write", path);
  int error = WriteAndClose(fd, contents);
  if (error == 0 && rename(draft.c_str(), target.c_str()) != 0) error = errno;
  if (error == 0) return absl::OkStatus();
  unlink(draft.c_str());
  return SystemError(error, "write", path);
}

}  // namespace stepscope
