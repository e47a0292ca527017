#include "daemon/client/daemon_program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "absl/strings/numbers.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

// Programs lie up to three folders deep in bazel-bin.
constexpr const char* kPlaces[] = {"stepscoped", "../daemon/stepscoped",
                                   "../../daemon/stepscoped",
                                   "../../../daemon/stepscoped"};

void Detach(const std::string& log_path, posix_spawn_file_actions_t& files) {
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY,
                                   0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log_path.c_str(),
                                   O_WRONLY | O_CREAT | O_APPEND, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  std::error_code error;
  for (fs::directory_iterator entry("/proc/self/fd", error), end; entry != end;
       entry.increment(error)) {
    int descriptor = 0;
    if (absl::SimpleAtoi(entry->path().filename().string(), &descriptor) &&
        descriptor > STDERR_FILENO) {
      posix_spawn_file_actions_addclose(&files, descriptor);
    }
  }
}

}  // namespace

absl::StatusOr<std::string> FindDaemonProgram() {
  std::error_code error;
  const fs::path folder =
      fs::read_symlink("/proc/self/exe", error).parent_path();
  struct stat self = {};
  if (!error && stat("/proc/self/exe", &self) == 0) {
    for (const char* place : kPlaces) {
      const fs::path program = (folder / place).lexically_normal();
      struct stat found = {};
      // The search may reach a shared folder, so the owners must agree.
      if (stat(program.c_str(), &found) == 0 && S_ISREG(found.st_mode) &&
          found.st_uid == self.st_uid) {
        return program.string();
      }
    }
  }
  return NotFound(
      "cannot start the daemon: there is no stepscoped in or near '",
      folder.string(),
      "'; build it with `tools/bazel build //daemon:stepscoped`");
}

absl::StatusOr<pid_t> Spawn(std::vector<std::string> command,
                            const std::string& log_path) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_init(&attributes);
  if (!log_path.empty()) {
    Detach(log_path, files);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  }
  pid_t pid = 0;
  const int error =
      posix_spawn(&pid, words[0], &files, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error == 0) return pid;
  return absl::ErrnoToStatus(error,
                             absl::StrCat("cannot start '", command[0], "'"));
}

}  // namespace stepscope
