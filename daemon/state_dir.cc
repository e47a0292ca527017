#include "daemon/state_dir.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>

#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

std::string_view Environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

absl::StatusOr<fs::path> DefaultPath() {
  if (fs::path own = Environment("STEPSCOPE_STATE_DIR"); !own.empty())
    return own;
  // The XDG specification has a relative path ignored.
  if (const fs::path xdg = Environment("XDG_STATE_HOME"); xdg.is_absolute())
    return xdg / "stepscope";
  if (const fs::path home = Environment("HOME"); !home.empty())
    return home / ".local/state/stepscope";
  return FailedPrecondition(
      "there is no default state directory, because HOME is not set; pass "
      "--state-dir");
}

// Locks of the open file description, unlike flock(), can be tested without
// being taken, and unlike plain POSIX locks they keep threads apart too.
struct flock WholeFile() { return {.l_type = F_WRLCK, .l_whence = SEEK_SET}; }

// `command` is F_OFD_SETLK, or F_OFD_SETLKW to wait.
absl::StatusOr<FileDescriptor> Lock(const std::string& path, int command) {
  FileDescriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file.is_open())
    return absl::ErrnoToStatus(errno, absl::StrCat("cannot open '", path, "'"));
  struct flock lock = WholeFile();
  if (TEMP_FAILURE_RETRY(fcntl(file.get(), command, &lock)) == 0) return file;
  if (errno == EAGAIN || errno == EACCES) return absl::AlreadyExistsError(path);
  return absl::ErrnoToStatus(errno, absl::StrCat("cannot lock '", path, "'"));
}

}  // namespace

absl::StatusOr<StateDir> StateDir::Resolve(std::string_view path) {
  fs::path chosen = path;
  if (chosen.empty()) {
    ASSIGN_OR_RETURN(chosen, DefaultPath());
  }
  std::error_code error;
  const fs::path absolute = fs::absolute(chosen, error);
  if (error) {
    return FailedPrecondition("cannot locate the state directory '",
                              chosen.string(), "': ", error.message());
  }
  return StateDir(absolute.has_filename() ? absolute : absolute.parent_path());
}

absl::Status StateDir::Create() const {
  const auto refuse = [this](std::string_view cause) {
    return FailedPrecondition("cannot use '", path(),
                              "' as the state directory: ", cause,
                              "; name another with --state-dir");
  };
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) return refuse(error.message());
  if (fs::is_empty(path_, error))
    fs::permissions(path_, fs::perms::owner_all, error);

  struct stat info = {};
  if (stat(path_.c_str(), &info) != 0)
    return refuse(std::generic_category().message(errno));
  if (info.st_uid != geteuid()) return refuse("it belongs to another user");
  if ((info.st_mode & S_IWOTH) != 0) return refuse("anyone may write to it");
  return error ? refuse(error.message()) : absl::OkStatus();
}

absl::StatusOr<FileDescriptor> StateDir::Own() const {
  RETURN_IF_ERROR(Create());
  absl::StatusOr<FileDescriptor> lock = Lock(owner_lock_path(), F_OFD_SETLK);
  if (!absl::IsAlreadyExists(lock.status())) return lock;
  return absl::AlreadyExistsError(
      absl::StrCat("another daemon is using the state directory '", path(),
                   "'; end it with `stepscope daemon stop`, or name another "
                   "directory with --state-dir"));
}

bool StateDir::HasOwner() const {
  const FileDescriptor file(
      open(owner_lock_path().c_str(), O_RDONLY | O_CLOEXEC));
  struct flock lock = WholeFile();
  return file.is_open() && fcntl(file.get(), F_OFD_GETLK, &lock) == 0 &&
         lock.l_type != F_UNLCK;
}

absl::StatusOr<FileDescriptor> StateDir::TakeTurnToStart() const {
  RETURN_IF_ERROR(Create());
  return Lock(path_ / "start.lock", F_OFD_SETLKW);
}

}  // namespace stepscope
