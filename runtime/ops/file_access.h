// A graph is a program, so the files that its ops may touch are confined.

#ifndef STEPSCOPE_RUNTIME_OPS_FILE_ACCESS_H_
#define STEPSCOPE_RUNTIME_OPS_FILE_ACCESS_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace stepscope {

// A new FileAccess allows nothing. A folder must exist when it is allowed.
class FileAccess {
 public:
  // Says whether an entry of a folder, with all below it, may be read.
  using NameTest = std::function<bool(std::string_view name)>;

  // Allows reading and writing in the folder and all below it.
  absl::Status Allow(std::string_view folder);

  // Allows listing the folder, and reading the entries for which `accepts`
  // returns true.
  absl::Status AllowReading(std::string_view folder, NameTest accepts);

  // Both take a path or a file:// URL, which need not exist. They return the
  // path with `..` and symbolic links resolved, and the caller must open that
  // path. Resolve fails with PERMISSION_DENIED unless the path may be read, and
  // ResolveForWriting unless it may be written.
  absl::StatusOr<std::string> Resolve(std::string_view path) const;
  absl::StatusOr<std::string> ResolveForWriting(std::string_view path) const;

 private:
  struct Grant {
    // The folder is resolved, and ends in a slash.
    std::string folder;
    bool allows_writing = false;
    // Which entries may be read. Set only if the grant does not allow writing.
    NameTest readable;
  };

  absl::StatusOr<std::string> ResolveFor(std::string_view path,
                                         bool writes) const;

  std::vector<Grant> grants_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_FILE_ACCESS_H_
