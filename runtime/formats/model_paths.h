// How the files of one model are found from any one of them.

#ifndef STEPSCOPE_RUNTIME_FORMATS_MODEL_PATHS_H_
#define STEPSCOPE_RUNTIME_FORMATS_MODEL_PATHS_H_

#include <filesystem>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace stepscope {

// The file to read first. That is `path` itself, unless it is a folder, or by
// its name a checkpoint or something in a SavedModel's subfolders.
absl::StatusOr<std::filesystem::path> FindGraphFile(
    const std::filesystem::path& path);

// The saved_model.pb or saved_model.pbtxt in `folder`.
std::optional<std::filesystem::path> SavedModelIn(
    const std::filesystem::path& folder);

// The .meta file that goes with a checkpoint's prefix or with one of its files.
absl::StatusOr<std::filesystem::path> MetaGraphOfCheckpoint(
    const std::filesystem::path& checkpoint);

// What a saver must be fed to restore the checkpoint that has this prefix, file
// or pattern: a prefix for V2, and a file or a pattern of shards for V1.
std::optional<std::string> FindCheckpoint(const std::filesystem::path& path);

// The folder's name, after that of its parent if it is only a version number.
std::string FolderTitle(const std::filesystem::path& folder);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_MODEL_PATHS_H_
