#include "runtime/devices/gpu/checks/kernel_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/formats/file.h"
#include "runtime/formats/sha256.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

// A file takes at least this much of the disk.
constexpr int64_t kBlockBytes = 4096;

fs::path PathIn(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

bool MakePrivateFolder(const fs::path& folder) {
  fs::path part;
  for (const fs::path& name : folder) mkdir((part /= name).c_str(), S_IRWXU);
  struct stat info = {};
  return stat(folder.c_str(), &info) == 0 && S_ISDIR(info.st_mode) &&
         info.st_uid == geteuid() && (info.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::string_view ExtensionOf(KernelCache::Kind kind) {
  return kind == KernelCache::Kind::kBinary ? ".bin" : ".check";
}

// An entry starts with this line, which gives away a file that is torn, damaged
// or misnamed. So entries need not be synced to the disk.
std::string SealOf(const fs::path& path, std::string_view contents) {
  return Sha256(absl::StrCat(path.filename().native(), contents)) + "\n";
}

}  // namespace

std::string DefaultKernelCacheFolder() {
  // The XDG specification has a relative path ignored.
  fs::path base = PathIn("XDG_CACHE_HOME");
  if (!base.is_absolute()) base = PathIn("HOME") / ".cache";
  return base.is_absolute() ? base / "stepscope/kernels" : fs::path();
}

KernelCache::KernelCache(const fs::path& folder, std::string toolchain,
                         int64_t limit_bytes)
    : folder_(MakePrivateFolder(folder) ? folder : fs::path()),
      toolchain_(std::move(toolchain)),
      limit_bytes_(limit_bytes) {}

KernelCache::~KernelCache() {
  if (!has_written_) return;
  struct File {
    fs::file_time_type used;
    int64_t bytes;
    fs::path path;
  };
  std::vector<File> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder_, error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    // Another process may be removing files too.
    std::error_code gone;
    const auto bytes = static_cast<int64_t>(entry->file_size(gone));
    if (gone) continue;
    files.push_back({entry->last_write_time(gone), std::max(bytes, kBlockBytes),
                     entry->path()});
  }
  std::ranges::sort(files, std::greater(), &File::used);
  int64_t total = 0;
  for (const File& file : files) {
    total += file.bytes;
    if (total > limit_bytes_) unlink(file.path.c_str());
  }
}

fs::path KernelCache::PathOf(std::string_view key,
                             std::string_view extension) const {
  return folder_ / absl::StrCat(Sha256(absl::StrCat(toolchain_.size(), " ",
                                                    toolchain_, key)),
                                extension);
}

std::optional<std::string> KernelCache::Read(Kind kind,
                                             std::string_view key) const {
  if (folder_.empty()) return std::nullopt;
  const fs::path path = PathOf(key, ExtensionOf(kind));
  const std::string file = ReadFile(path, limit_bytes_).value_or("");
  const size_t end_of_seal = file.find('\n') + 1;
  std::string contents = file.substr(end_of_seal);
  if (file.compare(0, end_of_seal, SealOf(path, contents)) != 0)
    return std::nullopt;
  // The time of the last change stands for that of the last use.
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return contents;
}

void KernelCache::Write(Kind kind, std::string_view key,
                        std::string_view contents) {
  if (folder_.empty()) return;
  const fs::path path = PathOf(key, ExtensionOf(kind));
  Publish(path, absl::StrCat(SealOf(path, contents), contents));
}

void KernelCache::KeepSource(std::string_view text) {
  if (!folder_.empty()) Publish(PathOf(text, ".cu"), text);
}

void KernelCache::Publish(const fs::path& path, std::string_view contents) {
  has_written_ = true;
  const fs::path draft = DraftPathFor(path);
  const int fd = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                      S_IRUSR | S_IWUSR);
  if (!WriteAndClose(fd, contents, path).ok() ||
      std::rename(draft.c_str(), path.c_str()) != 0)
    unlink(draft.c_str());
}

}  // namespace stepscope
