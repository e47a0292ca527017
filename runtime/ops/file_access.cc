#include "runtime/ops/file_access.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/strip.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

// As in TensorFlow, the host of a file:// URL is ignored.
absl::StatusOr<std::string_view> LocalPath(std::string_view path) {
  const std::string_view scheme = path.substr(0, path.find("://"));
  if (scheme.empty() || scheme == path ||
      !std::ranges::all_of(scheme, absl::ascii_isalnum))
    return path;
  if (scheme != "file") {
    return Unimplemented("cannot use '", absl::Utf8SafeCEscape(path),
                         "': only local paths and file:// URLs work; copy the "
                         "files to the daemon's machine");
  }
  absl::ConsumePrefix(&path, "file://");
  return path.substr(std::min(path.find('/'), path.size()));
}

absl::StatusOr<std::string> ResolveFolder(std::string_view folder) {
  std::error_code error;
  const fs::path resolved = fs::canonical(folder, error);
  if (error || !fs::is_directory(resolved, error))
    return NotFound("'", folder, "' is not a folder");
  return (resolved / "").native();
}

}  // namespace

absl::Status FileAccess::Allow(std::string_view folder) {
  ASSIGN_OR_RETURN(std::string resolved, ResolveFolder(folder));
  grants_.push_back({.folder = std::move(resolved), .allows_writing = true});
  return absl::OkStatus();
}

absl::Status FileAccess::AllowReading(std::string_view folder,
                                      NameTest accepts) {
  ASSIGN_OR_RETURN(std::string resolved, ResolveFolder(folder));
  grants_.push_back(
      {.folder = std::move(resolved), .readable = std::move(accepts)});
  return absl::OkStatus();
}

absl::StatusOr<std::string> FileAccess::Resolve(std::string_view path) const {
  return ResolveFor(path, /*writes=*/false);
}

absl::StatusOr<std::string> FileAccess::ResolveForWriting(
    std::string_view path) const {
  return ResolveFor(path, /*writes=*/true);
}

absl::StatusOr<std::string> FileAccess::ResolveFor(std::string_view path,
                                                   bool writes) const {
  const std::string shown = absl::Utf8SafeCEscape(path);
  ASSIGN_OR_RETURN(const std::string_view local, LocalPath(path));
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(local, error);
  if (error || path.find('\0') != std::string_view::npos) {
    return InvalidArgument("cannot use the path '", shown, "'",
                           error ? ": " + error.message() : "");
  }
  const std::string with_slash = resolved / "";
  bool is_allowed = std::ranges::any_of(grants_, [&](const Grant& grant) {
    std::string_view below = with_slash;
    if (!absl::ConsumePrefix(&below, grant.folder)) return false;
    if (grant.allows_writing) return true;
    return !writes &&
           (below.empty() || grant.readable(below.substr(0, below.find('/'))));
  });
  // After a part of the path that does not exist, links are left unresolved. A
  // dangling link, or a link that follows "missing/..", could still lead
  // outside.
  for (fs::path part = resolved; is_allowed && part.has_relative_path();
       part = part.parent_path()) {
    is_allowed = !fs::is_symlink(part, error);
  }
  if (is_allowed) return resolved.native();
  return absl::PermissionDeniedError(absl::StrCat(
      "the graph may not touch '", shown, "'", writes ? " to write it" : "",
      "; start stepscoped with --allow-path for its folder"));
}

}  // namespace stepscope
