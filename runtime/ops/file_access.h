// A graph is a program, so the files that its ops may touch are confined.

#ifndef STEPSCOPE_RUNTIME_OPS_FILE_ACCESS_H_
#define STEPSCOPE_RUNTIME_OPS_FILE_ACCESS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace stepscope {

// Allows nothing until told to.
class FileAccess {
 public:
  // Allows the folder and all below it. Fails if it does not exist.
  absl::Status Allow(std::string_view folder);

  // The path with `..` and symbolic links resolved, which is the one to open;
  // PERMISSION_DENIED unless that is in an allowed folder. It need not exist.
  absl::StatusOr<std::string> Resolve(std::string_view path) const;

 private:
  // Resolved, and ending in a slash.
  std::vector<std::string> folders_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_FILE_ACCESS_H_
