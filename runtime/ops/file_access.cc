#include "runtime/ops/file_access.h"

#include <filesystem>

#include "absl/strings/escaping.h"
#include "runtime/core/status_macros.h"

namespace stepscope {

namespace fs = std::filesystem;

absl::Status FileAccess::Allow(std::string_view folder) {
  std::error_code error;
  const fs::path resolved = fs::canonical(folder, error);
  if (error || !fs::is_directory(resolved, error))
    return NotFound("'", folder, "' is not a folder");
  folders_.push_back(resolved / "");
  return absl::OkStatus();
}

absl::StatusOr<std::string> FileAccess::Resolve(std::string_view path) const {
  const std::string shown = absl::Utf8SafeCEscape(path);
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(path, error);
  if (error || path.find('\0') != std::string_view::npos) {
    return InvalidArgument("cannot use the path '", shown, "'",
                           error ? ": " + error.message() : "");
  }
  // Past a part that does not exist, links are left unresolved: one that
  // dangles, or one that follows "missing/..", could still lead outside.
  bool is_inside = false;
  for (const std::string& folder : folders_)
    is_inside |= (resolved / "").native().starts_with(folder);
  for (fs::path part = resolved; is_inside && part.has_relative_path();
       part = part.parent_path()) {
    is_inside = !fs::is_symlink(part, error);
  }
  if (is_inside) return resolved.native();
  return absl::PermissionDeniedError(
      absl::StrCat("the graph may not touch '", shown,
                   "'; start stepscoped with --allow-path for its folder"));
}

}  // namespace stepscope
