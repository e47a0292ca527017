#include "daemon/process/state_dir.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <thread>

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

// ALREADY_EXISTS if another holds the lock.
absl::StatusOr<FileDescriptor> Lock(const std::string& path) {
  FileDescriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file.is_open())
    return absl::ErrnoToStatus(errno, absl::StrCat("cannot open '", path, "'"));
  struct flock lock = WholeFile();
  if (fcntl(file.get(), F_OFD_SETLK, &lock) == 0) return file;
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
  absl::StatusOr<FileDescriptor> lock = Lock(owner_lock_path());
  // The pid is only for messages, so a full disk need not keep the daemon down.
  if (lock.ok()) std::ofstream(owner_lock_path()) << getpid() << "\n";
  if (!absl::IsAlreadyExists(lock.status())) return lock;
  return absl::AlreadyExistsError(
      absl::StrCat("another daemon is using the state directory '", path(),
                   "'; end it with `stepscope daemon stop`, or name another "
                   "directory with --state-dir"));
}

std::optional<int> StateDir::Owner() const {
  const FileDescriptor file(
      open(owner_lock_path().c_str(), O_RDONLY | O_CLOEXEC));
  struct flock lock = WholeFile();
  if (!file.is_open() || fcntl(file.get(), F_OFD_GETLK, &lock) != 0 ||
      lock.l_type == F_UNLCK)
    return std::nullopt;
  int pid = 0;
  std::ifstream(owner_lock_path()) >> pid;
  return pid;
}

absl::StatusOr<FileDescriptor> StateDir::TakeTurnToStart(
    std::chrono::milliseconds patience) const {
  RETURN_IF_ERROR(Create());
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (true) {
    absl::StatusOr<FileDescriptor> turn = Lock(path_ / "start.lock");
    if (!absl::IsAlreadyExists(turn.status())) return turn;
    if (std::chrono::steady_clock::now() >= deadline) return FileDescriptor();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace stepscope
