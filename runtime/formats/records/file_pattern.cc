#include "runtime/formats/records/file_pattern.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

// Links that lead back to a parent folder multiply the matches at each level.
constexpr size_t kMaxMatches = 20'000'000;

// `folder` ends in a slash.
absl::Status AddEntries(const std::string& folder, const std::string& pattern,
                        const FileAccess& files,
                        std::vector<std::string>& matches) {
  ASSIGN_OR_RETURN(const std::string resolved, files.Resolve(folder));
  // What cannot be listed has no matches.
  std::error_code error;
  for (fs::directory_iterator entry(resolved, error), end; entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (fnmatch(pattern.c_str(), name.c_str(), 0) == 0)
      matches.push_back(folder + name);
  }
  if (matches.size() <= kMaxMatches) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("more than ", kMaxMatches, " files match"));
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ListMatches(
    std::string_view pattern, const FileAccess& files,
    const Cancellation& cancellation) {
  std::vector<std::string> matches;
  if (pattern.empty()) return matches;
  const size_t wildcard = pattern.find_first_of("*?[\\");
  const size_t slash = pattern.rfind('/', wildcard);
  const std::string_view root =
      slash == std::string_view::npos ? "." : pattern.substr(0, slash);
  matches.emplace_back(root);
  // Without a slash, the position wraps round to 0.
  for (const std::string_view piece :
       absl::StrSplit(pattern.substr(slash + 1), '/', absl::SkipEmpty())) {
    const std::string part(piece);
    for (const std::string& folder : std::exchange(matches, {})) {
      RETURN_IF_ERROR(cancellation.status());
      if (part.find_first_of("*?[\\") == std::string::npos) {
        matches.push_back(absl::StrCat(folder, "/", part));
      } else {
        RETURN_IF_ERROR(AddEntries(folder + "/", part, files, matches));
      }
    }
  }
  std::vector<std::string> existing;
  for (std::string& match : matches) {
    ASSIGN_OR_RETURN(const std::string resolved, files.Resolve(match));
    if (std::error_code error; fs::exists(resolved, error))
      existing.push_back(std::move(match));
  }
  std::ranges::sort(existing);
  return existing;
}

}  // namespace stepscope
