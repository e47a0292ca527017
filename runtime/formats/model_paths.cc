#include "runtime/formats/model_paths.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/model_kind.h"
#include "utf8_validity.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

// How the name of a shard ends. As an ordinary string literal, it would hold a
// trigraph.
constexpr std::string_view kShardPattern = R"(-?????-of-?????)";

constexpr size_t kMaxChoicesShown = 8;

bool IsFile(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

bool IsMetaGraphName(std::string_view name) { return name.ends_with(".meta"); }

// Removes a shard's number and count, or a pattern for them.
bool ConsumeShard(std::string_view& name) {
  if (name.size() < kShardPattern.size()) return false;
  const size_t start = name.size() - kShardPattern.size();
  const auto matches = [](char c, char wanted) {
    return c == wanted || (wanted == '?' && absl::ascii_isdigit(c));
  };
  if (!std::ranges::equal(name.substr(start), kShardPattern, matches))
    return false;
  name = name.substr(0, start);
  return true;
}

std::string PrefixOf(std::string_view file) {
  if (ConsumeShard(file)) {
    absl::ConsumeSuffix(&file, ".data");
  } else if (!absl::ConsumeSuffix(&file, ".index")) {
    absl::ConsumeSuffix(&file, ".meta");
  }
  return std::string(file);
}

// Sorted. Leaves out the names that are not UTF-8, which no client can send.
std::vector<std::string> NamesIn(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::string name = entry->path().filename();
    if (utf8_range::IsStructurallyValid(name)) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

std::string Choices(absl::Span<const std::string> names) {
  return absl::StrCat(absl::StrJoin(names.subspan(0, kMaxChoicesShown), ", "),
                      names.size() > kMaxChoicesShown ? ", ..." : "");
}

absl::StatusOr<fs::path> ModelIn(const fs::path& folder) {
  if (auto file = SavedModelIn(folder)) return *std::move(file);
  // A serving layout has a SavedModel for each version.
  std::vector<std::string> models = NamesIn(folder);
  std::erase_if(models, [&](const std::string& name) {
    return !IsMetaGraphName(name) && !SavedModelIn(folder / name);
  });
  if (models.size() == 1)
    return SavedModelIn(folder / models[0]).value_or(folder / models[0]);
  if (models.empty()) {
    return InvalidArgument(
        "it is a directory with no saved_model.pb and no .meta file; name the "
        "graph file in it");
  }
  return InvalidArgument("its folder holds ", models.size(),
                         " models; name one of ", Choices(models));
}

// ".." stays, because a link may come before it.
fs::path WithoutDots(const fs::path& path) {
  fs::path plain;
  for (const fs::path& part : path) {
    if (!part.empty() && part != ".") plain /= part;
  }
  return plain;
}

}  // namespace

absl::StatusOr<fs::path> FindGraphFile(const fs::path& given) {
  fs::path path = WithoutDots(given);
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  const bool is_prefix = status.type() == fs::file_type::not_found;
  if (is_prefix && (IsMetaGraphName(path.native()) || !FindCheckpoint(path)))
    return NotFound("there is no such file");

  for (const fs::path& folder : {path, path.parent_path()}) {
    if (!IsSavedModelSubfolder(folder.filename().native())) continue;
    if (auto file = SavedModelIn(folder.parent_path())) return *std::move(file);
  }
  if (fs::is_directory(status)) return ModelIn(path);
  // A data shard may be too large to read, so it goes by its name.
  const std::string prefix = PrefixOf(path.native());
  const bool is_part = path != prefix && !IsMetaGraphName(path.native()) &&
                       IsFile(prefix + ".index");
  if (is_prefix || is_part) return MetaGraphOfCheckpoint(path);
  return path;
}

std::optional<fs::path> SavedModelIn(const fs::path& folder) {
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    if (IsFile(folder / name)) return folder / name;
  }
  return std::nullopt;
}

absl::StatusOr<fs::path> MetaGraphOfCheckpoint(const fs::path& checkpoint) {
  fs::path meta_graph = PrefixOf(checkpoint.native()) + ".meta";
  if (IsFile(meta_graph)) return meta_graph;
  // A file called "checkpoint" is the list of all the checkpoints in its
  // folder.
  const fs::path folder = checkpoint.parent_path();
  if (checkpoint.filename() == "checkpoint" &&
      std::ranges::any_of(NamesIn(folder), IsMetaGraphName)) {
    return ModelIn(folder);
  }
  return WrongKindError(FileKind::kCheckpoint);
}

std::optional<std::string> FindCheckpoint(const fs::path& path) {
  if (IsFile(path.native() + ".index")) return path.native();
  const fs::path prefix = PrefixOf(path.native());
  if (IsFile(prefix.native() + ".index") || IsFile(prefix))
    return prefix.native();
  for (const std::string& name : NamesIn(prefix.parent_path())) {
    std::string_view stem = name;
    if (!ConsumeShard(stem) || stem != prefix.filename().native()) continue;
    return absl::StrCat(prefix.native(), R"(-?????)",
                        name.substr(name.rfind("-of-")));
  }
  return std::nullopt;
}

std::string OwnCheckpoint(const fs::path& file, std::string_view format) {
  std::optional<std::string> found;
  if (format == "saved_model") {
    found = FindCheckpoint(file.parent_path() / "variables" / "variables");
  } else if (format == "metagraph") {
    found = FindCheckpoint(file.parent_path() / file.stem());
  }
  // A file with no extension is its own stem.
  return found && *found != file.native() ? *found : "";
}

bool IsPartOfCheckpoint(std::string_view name, const fs::path& checkpoint) {
  const std::string own = checkpoint.filename();
  if (name == own || name == own + ".index") return true;
  // The shards of V2 follow the prefix, and those of V1 match the pattern.
  std::string_view stem = own;
  return ConsumeShard(name) &&
         (name == own + ".data" || (ConsumeShard(stem) && name == stem));
}

std::vector<fs::path> CheckpointFiles(const fs::path& checkpoint) {
  std::vector<fs::path> files;
  if (checkpoint.empty()) return files;
  for (const std::string& name : NamesIn(checkpoint.parent_path())) {
    fs::path file = checkpoint.parent_path() / name;
    if (IsPartOfCheckpoint(name, checkpoint) && IsFile(file))
      files.push_back(std::move(file));
  }
  return files;
}

std::vector<fs::path> FilesBelow(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::skip_permission_denied, error),
       end;
       !error && entry != end; entry.increment(error)) {
    if (IsFile(entry->path())) files.push_back(entry->path());
  }
  std::ranges::sort(files);
  return files;
}

bool IsSavedModelSubfolder(std::string_view name) {
  return name == "variables" || name == "assets" || name == "assets.extra";
}

std::vector<fs::path> FilesOfModel(const fs::path& path,
                                   const fs::path& checkpoint) {
  const fs::path graph = FindGraphFile(path).value_or(path);
  const fs::path folder = graph.parent_path();
  std::vector<fs::path> files = {path, graph};
  const auto add = [&files](const std::vector<fs::path>& more) {
    files.insert(files.end(), more.begin(), more.end());
  };
  // The graph file may be a SavedModel under any name, or a file that belongs
  // to a SavedModel.
  for (const std::string& name : NamesIn(folder)) {
    if (IsSavedModelSubfolder(name)) add(FilesBelow(folder / name));
  }
  if (const auto saved_model = SavedModelIn(folder))
    add({*saved_model, folder / "fingerprint.pb",
         folder / "keras_metadata.pb"});
  if (const auto meta_graph = MetaGraphOfCheckpoint(graph); meta_graph.ok()) {
    add({*meta_graph, folder / "checkpoint"});
    add(CheckpointFiles(FindCheckpoint(*meta_graph).value_or("")));
  }
  // A file with the stem's very name is more likely an output than a
  // checkpoint.
  const fs::path stem = folder / graph.stem();
  if (const auto own = FindCheckpoint(stem); own && !IsFile(*own))
    add(CheckpointFiles(*own));
  if (!checkpoint.empty())
    add(CheckpointFiles(FindCheckpoint(checkpoint).value_or("")));
  return files;
}

std::string FolderTitle(const fs::path& folder) {
  fs::path plain = WithoutDots(folder.lexically_normal());
  std::string version = plain.filename();
  if (std::ranges::all_of(version, absl::ascii_isdigit)) {
    plain = plain.parent_path();
  } else {
    version.clear();
  }
  if (plain.filename() == "saved_model" && plain.parent_path().has_filename())
    plain = plain.parent_path();
  return version.empty() ? plain.filename() : plain.filename() / version;
}

}  // namespace stepscope
