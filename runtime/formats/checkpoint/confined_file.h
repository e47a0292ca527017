// The files that a graph reads and writes. Every path here goes through
// FileAccess, and every error names the file and the cause.

#ifndef STEPSCOPE_RUNTIME_FORMATS_CHECKPOINT_CONFINED_FILE_H_
#define STEPSCOPE_RUNTIME_FORMATS_CHECKPOINT_CONFINED_FILE_H_

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/ops/file_access.h"

namespace stepscope {

struct StreamCloser {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};
using FileStream = std::unique_ptr<std::FILE, StreamCloser>;

// A file open for reading. It must be a regular file, because reading a pipe
// could block for ever.
class InputFile {
 public:
  // Fails with NOT_FOUND if there is no such file.
  static absl::StatusOr<InputFile> Open(std::string_view path,
                                        const FileAccess& files);

  // Returns the path with `..` and symbolic links resolved.
  const std::string& path() const { return path_; }
  int64_t size() const { return size_; }

  // Both fail with DATA_LOSS if the range goes past the end of the file.
  absl::Status CheckRange(int64_t offset, int64_t count) const;
  absl::Status Read(int64_t offset, int64_t count, char* into) const;

  // DATA_LOSS, as "'PATH' is damaged: CAUSE".
  absl::Status Damaged(std::string_view cause) const;

 private:
  InputFile(std::string path, FileStream stream, int64_t size)
      : path_(std::move(path)), stream_(std::move(stream)), size_(size) {}

  std::string path_;
  FileStream stream_;
  int64_t size_;
};

// A file that is written under a temporary name until Publish(), so that a
// failure leaves the old file unchanged.
class OutputFile {
 public:
  // Like TensorFlow, this creates the file's folder if it is missing, but not
  // the folders above that.
  static absl::StatusOr<std::unique_ptr<OutputFile>> Create(
      std::string_view path, const FileAccess& files);
  ~OutputFile();

  // Returns the path with `..` and symbolic links resolved.
  const std::string& path() const { return path_; }
  int64_t size() const { return size_; }

  // If writing fails, Close() returns the error.
  void Append(std::string_view bytes);
  absl::Status Close();

  // Waits until a closed file is on disk.
  absl::Status Sync() const;

  // Renames a closed file to its final name.
  absl::Status Publish();

 private:
  OutputFile(std::string path, std::string draft, FileStream stream)
      : path_(std::move(path)),
        draft_(std::move(draft)),
        stream_(std::move(stream)) {}

  const std::string path_;
  // The temporary name. It is empty once the file is published.
  std::string draft_;
  FileStream stream_;
  int64_t size_ = 0;
  // The errno value of the first failure, or 0.
  int error_ = 0;
};

// Creates a folder, and those above it, unless they exist.
absl::Status CreateFolders(std::string_view path, const FileAccess& files);

// Creates the file if need be.
absl::Status AppendToFile(std::string_view path, std::string_view bytes,
                          const FileAccess& files);

// Returns the resolved paths, in order, that match a pattern with `*`, `?` or
// `[...]`. The name of an existing file is never read as a pattern, whatever
// characters it has.
absl::StatusOr<std::vector<std::string>> MatchingFiles(std::string_view pattern,
                                                       const FileAccess& files);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_CHECKPOINT_CONFINED_FILE_H_
