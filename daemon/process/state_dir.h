// The directory that holds one daemon's socket, history and log. A lock in it
// says whether a daemon owns it; the kernel drops the lock however that ends.

#ifndef STEPSCOPE_DAEMON_PROCESS_STATE_DIR_H_
#define STEPSCOPE_DAEMON_PROCESS_STATE_DIR_H_

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "daemon/transport/file_descriptor.h"

namespace stepscope {

class StateDir {
 public:
  // `path` if it is not empty, else $STEPSCOPE_STATE_DIR, else "stepscope" in
  // the user's XDG state directory. Touches no file.
  static absl::StatusOr<StateDir> Resolve(std::string_view path);

  // The path is absolute.
  std::string path() const { return path_; }
  std::string socket_path() const { return path_ / "daemon.sock"; }
  std::string history_path() const { return path_ / "history.sqlite"; }
  std::string owner_lock_path() const { return path_ / "daemon.lock"; }
  std::string log_path() const { return path_ / "daemon.log"; }

  // Creates the directory as private, or makes an empty directory private. A
  // directory that holds files keeps its mode, but is refused if it is another
  // user's or anyone may write to it.
  absl::Status Create() const;

  // Makes this process the owner for as long as the result is open.
  // ALREADY_EXISTS if there is an owner.
  absl::StatusOr<FileDescriptor> Own() const;

  // Asking takes no lock, so it never makes Own fail.
  bool HasOwner() const { return Owner().has_value(); }
  // The owner's process id, which is 0 if it has not written one down.
  std::optional<int> Owner() const;

  // Waits until no other client holds the result, so that only one at a time
  // starts or replaces the daemon. That client may be suspended, so after
  // `patience` the caller goes on with a result that is not open.
  absl::StatusOr<FileDescriptor> TakeTurnToStart(
      std::chrono::milliseconds patience) const;

 private:
  explicit StateDir(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path path_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_PROCESS_STATE_DIR_H_
