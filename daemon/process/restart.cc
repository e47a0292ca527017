#include "daemon/process/restart.h"

#include <fcntl.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

// Its words are the ownership's descriptor, and then the TCP addresses.
constexpr const char* kHandoverVariable = "STEPSCOPE_HANDOVER";

// The words of a file in /proc that ends each with a zero byte.
std::vector<std::string> WordsOf(const char* path) {
  std::ifstream file(path);
  std::vector<std::string> words;
  for (std::string word; std::getline(file, word, '\0');) words.push_back(word);
  return words;
}

std::vector<char*> Pointers(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// The driver lets go of a broken context only when its files are closed.
void KeepOnlyStandardStreamsAnd(int kept) {
  std::error_code error;
  for (fs::directory_iterator entry("/proc/self/fd", error), end; entry != end;
       entry.increment(error)) {
    int descriptor = 0;
    if (absl::SimpleAtoi(entry->path().filename().string(), &descriptor) &&
        descriptor > STDERR_FILENO)
      fcntl(descriptor, F_SETFD, descriptor == kept ? 0 : FD_CLOEXEC);
  }
}

// If the program has been upgraded, the new one runs, since the plug-in beside
// it is new too.
std::string OwnProgram() {
  constexpr const char* kRunning = "/proc/self/exe";
  std::error_code error;
  const std::string path(absl::StripSuffix(
      fs::read_symlink(kRunning, error).string(), " (deleted)"));
  return access(path.c_str(), X_OK) == 0 ? path : kRunning;
}

}  // namespace

Handover TakeOver() {
  const char* text = std::getenv(kHandoverVariable);
  if (text == nullptr) return {};
  const std::vector<std::string> words =
      absl::StrSplit(text, ' ', absl::SkipEmpty());
  unsetenv(kHandoverVariable);
  int descriptor = 0;
  if (words.empty() || !absl::SimpleAtoi(words[0], &descriptor)) return {};
  const bool is_open = fcntl(descriptor, F_SETFD, FD_CLOEXEC) == 0;
  return {FileDescriptor(is_open ? descriptor : -1),
          {words.begin() + 1, words.end()}};
}

absl::Status Restart(const Handover& handover) {
  std::vector<std::string> command = WordsOf("/proc/self/cmdline");
  std::vector<std::string> environment = {
      absl::StrCat(kHandoverVariable, "=", handover.ownership.get(), " ",
                   absl::StrJoin(handover.tcp_addresses, " "))};
  for (char** entry = environ; *entry != nullptr; ++entry)
    environment.emplace_back(*entry);
  const std::string program = OwnProgram();
  KeepOnlyStandardStreamsAnd(handover.ownership.get());
  execve(program.c_str(), Pointers(command).data(),
         Pointers(environment).data());
  const int error = errno;
  return absl::ErrnoToStatus(error,
                             absl::StrCat("cannot restart '", program, "'"));
}

}  // namespace stepscope
