#include "runtime/trace/import/profile_files.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "absl/strings/strip.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

// Keras writes to LOGS/RUN/train/plugins/profile/DATE. The limits keep the
// search short if the user names a large folder by mistake.
constexpr int kMostDepth = 6;
constexpr int kMostEntries = 100'000;

// From the format that says least to the one that says most.
enum class Format { kNone, kLocalTrace, kChrome, kXPlane };

Format FormatOf(const fs::path& file) {
  const std::string name = file.filename();
  const std::string_view plain = absl::StripSuffix(name, ".gz");
  if (plain.ends_with(".xplane.pb")) return Format::kXPlane;
  if (plain.ends_with("trace.json")) return Format::kChrome;
  return plain.ends_with(".trace") ? Format::kLocalTrace : Format::kNone;
}

struct Found {
  // A copy or a checkout gives all files one time, so a folder that is named by
  // its date decides first.
  auto age() const { return std::tie(date, changed, path); }

  std::string date;
  fs::file_time_type changed;
  fs::path path;
};

std::string DateOf(const fs::path& file) {
  const fs::path folder = file.parent_path();
  if (folder.parent_path().filename() != "profile") return "";
  std::string digits = folder.filename();
  std::erase_if(digits, [](char c) { return c < '0' || c > '9'; });
  return digits;
}

}  // namespace

absl::StatusOr<std::vector<fs::path>> FindNewestProfile(
    const fs::path& folder) {
  std::vector<Found> found;
  std::error_code error;
  int entries = 0;
  for (fs::recursive_directory_iterator entry(
           folder, fs::directory_options::skip_permission_denied, error);
       !error && entry != fs::end(entry); entry.increment(error)) {
    if (++entries > kMostEntries) {
      return InvalidArgument("it is a folder of over ", kMostEntries,
                             " files; name the folder of the profile itself");
    }
    if (entry.depth() >= kMostDepth) entry.disable_recursion_pending();
    std::error_code ignored;
    if (FormatOf(entry->path()) != Format::kNone &&
        entry->is_regular_file(ignored))
      found.push_back({DateOf(entry->path()), entry->last_write_time(ignored),
                       entry->path()});
  }
  if (error) return InvalidArgument("it cannot be listed: ", error.message());
  if (found.empty()) {
    return NotFound(
        "it is a folder without an .xplane.pb, a trace.json or a local.trace");
  }
  std::ranges::sort(found, std::greater(), &Found::age);
  const fs::path newest = found[0].path.parent_path();
  std::vector<fs::path> files;
  Format best = Format::kNone;
  for (const Found& each : found) {
    const Format format = FormatOf(each.path);
    if (each.path.parent_path() != newest || format < best) continue;
    if (format > best) files.clear();
    if (format > best || format == Format::kXPlane) files.push_back(each.path);
    best = format;
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace stepscope
