#include "runtime/devices/simulated/child_process.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"

namespace stepscope {
namespace {

constexpr size_t kLongestQuote = 2000;

std::vector<char*> NullTerminated(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

MemoryFile::MemoryFile(std::string_view contents)
    : descriptor_(memfd_create("stepscope", MFD_CLOEXEC)) {
  ABSL_PCHECK(descriptor_ >= 0);
  for (size_t at = 0; at < contents.size();) {
    const ssize_t written =
        pwrite(descriptor_, &contents[at], contents.size() - at,
               static_cast<off_t>(at));
    ABSL_PCHECK(written > 0);
    at += written;
  }
}

MemoryFile::~MemoryFile() { close(descriptor_); }

std::string MemoryFile::path() const {
  return absl::StrCat("/proc/self/fd/", descriptor_);
}

std::string MemoryFile::Read() const {
  std::string contents(lseek(descriptor_, 0, SEEK_END), '\0');
  for (size_t at = 0; at < contents.size();) {
    const ssize_t got = pread(descriptor_, &contents[at], contents.size() - at,
                              static_cast<off_t>(at));
    ABSL_PCHECK(got > 0);
    at += got;
  }
  return contents;
}

absl::Status RunChildProcess(std::vector<std::string> command,
                             std::vector<std::string> environment,
                             const MemoryFile& input) {
  const MemoryFile output;
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, output.descriptor(), STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, command[0].c_str(), &files, nullptr,
                                NullTerminated(command).data(),
                                NullTerminated(environment).data());
  posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    return absl::ErrnoToStatus(error, absl::StrCat("cannot run ", command[0]));
  int outcome = 0;
  while (waitpid(child, &outcome, 0) < 0) {
    if (errno != EINTR) return absl::ErrnoToStatus(errno, "waitpid failed");
  }
  if (outcome == 0) return absl::OkStatus();
  const std::string printed = output.Read().substr(0, kLongestQuote);
  return absl::InternalError(
      printed.empty() ? absl::StrCat("the wait status is ", outcome) : printed);
}

}  // namespace stepscope
