#include "runtime/formats/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/random/random.h"
#include "absl/strings/numbers.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

constexpr size_t kPipeChunkBytes = size_t{64} << 10;
// This is also the kernel's limit.
constexpr int kMaxLinks = 40;

absl::Status SystemError(int error, std::string_view verb,
                         const fs::path& path) {
  return {absl::ErrnoToStatusCode(error),
          absl::StrCat("cannot ", verb, " '", path.native(),
                       "': ", std::generic_category().message(error))};
}

absl::Status TooLarge(const fs::path& path, int64_t max_bytes) {
  return InvalidArgument("cannot read '", path.native(),
                         "': it is larger than the limit of ", max_bytes,
                         " bytes");
}

// The number of the descriptor, for a path such as /dev/fd/1.
std::optional<int> OwnDescriptor(const fs::path& path) {
  std::error_code error;
  int fd = 0;
  if (fs::equivalent(path.parent_path(), "/proc/self/fd", error) &&
      absl::SimpleAtoi(path.filename().native(), &fd))
    return fd;
  return std::nullopt;
}

// Where the path leads, which need not exist. It stops at a descriptor.
absl::StatusOr<fs::path> FollowLinks(const fs::path& path) {
  fs::path target = path;
  for (int links = 0; links < kMaxLinks; ++links) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(target, not_a_link);
    if (not_a_link || OwnDescriptor(target)) return target;
    target = target.parent_path() / next;
  }
  return SystemError(ELOOP, "write", path);
}

// Returns 0 or an errno value.
int Sync(const fs::path& path) {
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  // A folder that may be written but not read cannot be synced.
  if (fd < 0) return errno == EACCES ? 0 : errno;
  // Some file systems cannot sync a folder either.
  const int error = fsync(fd) == 0 || errno == EINVAL ? 0 : errno;
  close(fd);
  return error;
}

absl::StatusOr<std::string> ReadToEnd(int fd, int64_t expected_bytes,
                                      int64_t max_bytes, const fs::path& path) {
  // With one spare byte, the last read can find the end of the file without
  // growing the buffer.
  std::string contents(expected_bytes + 1, '\0');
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

}  // namespace

absl::Status WithOpenFile(
    const fs::path& path, int64_t max_bytes,
    absl::FunctionRef<absl::Status(int fd, std::optional<int64_t> size)> use) {
  // Without O_NONBLOCK, opening a pipe that nobody writes would wait for ever.
  const int fd =
      open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (fd < 0) return SystemError(errno, "read", path);
  const absl::Cleanup close_file = [fd] { close(fd); };
  struct stat info = {};
  if (fstat(fd, &info) != 0 || fcntl(fd, F_SETFL, 0) != 0)
    return SystemError(errno, "read", path);
  if (S_ISFIFO(info.st_mode)) return use(fd, std::nullopt);
  if (!S_ISREG(info.st_mode)) {
    return InvalidArgument("cannot read '", path.native(), "': it is a ",
                           S_ISDIR(info.st_mode) ? "directory" : "device",
                           ", not a file");
  }
  if (info.st_size > max_bytes) return TooLarge(path, max_bytes);
  return use(fd, info.st_size);
}

absl::StatusOr<std::string> ReadFile(const fs::path& path, int64_t max_bytes) {
  absl::StatusOr<std::string> contents;
  RETURN_IF_ERROR(
      WithOpenFile(path, max_bytes, [&](int fd, std::optional<int64_t> size) {
        contents = ReadToEnd(fd, size.value_or(0), max_bytes, path);
        return absl::OkStatus();
      }));
  return contents;
}

absl::Status WriteAndClose(int fd, std::string_view contents,
                           const fs::path& path) {
  if (fd < 0) return SystemError(errno, "write", path);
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
  return error == 0 ? absl::OkStatus() : SystemError(error, "write", path);
}

absl::StatusOr<PendingFile> PendingFile::Write(const fs::path& path,
                                               std::string_view contents) {
  PendingFile file(path);
  ASSIGN_OR_RETURN(file.target_, FollowLinks(path));
  // Reopening the descriptor would lose its position, and so break appending
  // with the shell's `>>`.
  if (const std::optional<int> own = OwnDescriptor(file.target_)) {
    RETURN_IF_ERROR(
        WriteAndClose(fcntl(*own, F_DUPFD_CLOEXEC, 0), contents, path));
    return file;
  }
  struct stat old = {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    RETURN_IF_ERROR(WriteAndClose(
        open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY), contents, path));
    return file;
  }
  // Renaming would replace even a file that is marked read-only.
  if (exists && access(path.c_str(), W_OK) != 0)
    return SystemError(errno, "write", path);

  const fs::path draft = DraftPathFor(file.target_);
  const int fd = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                      exists ? old.st_mode & ACCESSPERMS : DEFFILEMODE);
  if (fd < 0) return SystemError(errno, "write", path);
  file.draft_ = draft;
  if (exists) {
    // Only root can give a file away, but its owner can keep the group.
    if (fchown(fd, old.st_uid, old.st_gid) != 0)
      std::ignore = fchown(fd, -1, old.st_gid);
    // The umask has taken bits from the mode.
    fchmod(fd, old.st_mode & ACCESSPERMS);
  }
  RETURN_IF_ERROR(WriteAndClose(fd, contents, path));
  if (const int error = Sync(draft)) return SystemError(error, "write", path);
  return file;
}

PendingFile::PendingFile(PendingFile&& other) noexcept
    : path_(std::move(other.path_)),
      target_(std::move(other.target_)),
      draft_(std::exchange(other.draft_, {})) {}

PendingFile::~PendingFile() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

absl::Status PendingFile::Publish() {
  if (!draft_.empty() && rename(draft_.c_str(), target_.c_str()) != 0)
    return SystemError(errno, "write", path_);
  draft_.clear();
  return absl::OkStatus();
}

absl::Status WriteFile(const fs::path& path, std::string_view contents) {
  ASSIGN_OR_RETURN(PendingFile file, PendingFile::Write(path, contents));
  return file.Publish();
}

std::string CanonicalPath(const fs::path& path) {
  std::error_code error;
  const fs::path resolved = fs::canonical(path, error);
  return error ? fs::absolute(path, error) : resolved;
}

fs::path DraftPathFor(const fs::path& path) {
  return path.parent_path() /
         absl::StrCat(".stepscope-",
                      absl::Hex(absl::Uniform<uint64_t>(absl::BitGen())));
}

absl::Status SyncToDisk(const fs::path& path) {
  const int error = Sync(path);
  return error == 0 ? absl::OkStatus() : SystemError(error, "sync", path);
}

}  // namespace stepscope
