#include "runtime/formats/checkpoint/confined_file.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <set>

#include "runtime/core/status_macros.h"
#include "runtime/formats/file.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

absl::Status SystemError(int error, std::string_view verb,
                         std::string_view path) {
  return absl::ErrnoToStatus(error,
                             absl::StrCat("cannot ", verb, " '", path, "'"));
}

absl::Status AddMatches(const fs::path& folder, const fs::path& pattern,
                        const FileAccess& files,
                        std::set<std::string>& matches) {
  ASSIGN_OR_RETURN(const std::string resolved, files.Resolve(folder.native()));
  // What cannot be listed has no matches.
  std::error_code error;
  for (fs::directory_iterator entry(resolved, error), end; entry != end;
       entry.increment(error)) {
    if (fnmatch(pattern.c_str(), entry->path().filename().c_str(), 0) != 0)
      continue;
    ASSIGN_OR_RETURN(std::string match, files.Resolve(entry->path().native()));
    matches.insert(std::move(match));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<InputFile> InputFile::Open(std::string_view path,
                                          const FileAccess& files) {
  ASSIGN_OR_RETURN(std::string resolved, files.Resolve(path));
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const int fd = open(resolved.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK |
                                            O_NOCTTY | O_NOFOLLOW);
  if (fd < 0) return SystemError(errno, "read", path);
  FileStream stream(fdopen(fd, "rb"));
  if (stream == nullptr) {
    close(fd);
    return SystemError(ENOMEM, "read", path);
  }
  struct stat info = {};
  if (fstat(fd, &info) != 0) return SystemError(errno, "read", path);
  if (!S_ISREG(info.st_mode)) {
    return FailedPrecondition(
        "cannot read '", path, "': it is ",
        S_ISDIR(info.st_mode) ? "a folder" : "not a regular file");
  }
  return InputFile(std::move(resolved), std::move(stream), info.st_size);
}

absl::Status InputFile::CheckRange(int64_t offset, int64_t count) const {
  if (offset >= 0 && count >= 0 && count <= size_ - offset)
    return absl::OkStatus();
  return Damaged(absl::StrCat("it has ", size_, " bytes, but ", count,
                              " should start at offset ", offset));
}

absl::Status InputFile::Read(int64_t offset, int64_t count, char* into) const {
  RETURN_IF_ERROR(CheckRange(offset, count));
  for (int64_t done = 0; done < count;) {
    const ssize_t got =
        pread(fileno(stream_.get()), into + done, count - done, offset + done);
    if (got == 0) return Damaged("it shrank while it was being read");
    if (got > 0) {
      done += got;
    } else if (errno != EINTR) {
      return SystemError(errno, "read", path_);
    }
  }
  return absl::OkStatus();
}

absl::Status InputFile::Damaged(std::string_view cause) const {
  return absl::DataLossError(absl::StrCat("'", path_, "' is damaged: ", cause));
}

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Create(
    std::string_view path, const FileAccess& files) {
  ASSIGN_OR_RETURN(std::string resolved, files.ResolveForWriting(path));
  std::error_code error;
  if (fs::is_directory(resolved, error))
    return SystemError(EISDIR, "write", path);
  // If this fails, opening the file says why.
  fs::create_directory(fs::path(resolved).parent_path(), error);
  std::string draft = DraftPathFor(resolved);
  FileStream stream(std::fopen(draft.c_str(), "wbxe"));
  if (stream == nullptr) return SystemError(errno, "write", path);
  return std::unique_ptr<OutputFile>(
      new OutputFile(std::move(resolved), std::move(draft), std::move(stream)));
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

void OutputFile::Append(std::string_view bytes) {
  size_ += std::ssize(bytes);
  if (error_ == 0 && !bytes.empty() &&
      std::fwrite(bytes.data(), bytes.size(), 1, stream_.get()) != 1)
    error_ = errno;
}

absl::Status OutputFile::Close() {
  if (std::fclose(stream_.release()) != 0 && error_ == 0) error_ = errno;
  return error_ == 0 ? absl::OkStatus() : SystemError(error_, "write", path_);
}

absl::Status OutputFile::Sync() const { return SyncToDisk(draft_); }

absl::Status OutputFile::Publish() {
  if (std::rename(draft_.c_str(), path_.c_str()) != 0)
    return SystemError(errno, "write", path_);
  draft_.clear();
  return absl::OkStatus();
}

absl::Status CreateFolders(std::string_view path, const FileAccess& files) {
  ASSIGN_OR_RETURN(const std::string resolved, files.ResolveForWriting(path));
  std::error_code error;
  fs::create_directories(resolved, error);
  return error ? SystemError(error.value(), "create", path) : absl::OkStatus();
}

absl::Status AppendToFile(std::string_view path, std::string_view bytes,
                          const FileAccess& files) {
  ASSIGN_OR_RETURN(const std::string resolved, files.ResolveForWriting(path));
  // Without O_NONBLOCK, opening a pipe would wait for a reader.
  return WriteAndClose(open(resolved.c_str(),
                            O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC |
                                O_NONBLOCK | O_NOCTTY | O_NOFOLLOW,
                            DEFFILEMODE),
                       bytes, resolved);
}

absl::StatusOr<std::vector<std::string>> MatchingFiles(
    std::string_view pattern, const FileAccess& files) {
  ASSIGN_OR_RETURN(const fs::path resolved, files.Resolve(pattern));
  // A set of resolved paths, so that links cannot multiply the work.
  std::set<std::string> matches = {"/"};
  for (const fs::path& part : resolved.relative_path()) {
    for (const fs::path folder : std::exchange(matches, {})) {
      if (std::error_code error; fs::exists(folder / part, error)) {
        matches.insert(folder / part);
      } else {
        RETURN_IF_ERROR(AddMatches(folder, part, files, matches));
      }
    }
  }
  std::vector<std::string> paths;
  for (const std::string& match : matches) {
    ASSIGN_OR_RETURN(paths.emplace_back(), files.Resolve(match));
  }
  return paths;
}

}  // namespace stepscope
