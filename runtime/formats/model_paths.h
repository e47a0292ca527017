// How the files of one model are found from any one of them.

#ifndef STEPSCOPE_RUNTIME_FORMATS_MODEL_PATHS_H_
#define STEPSCOPE_RUNTIME_FORMATS_MODEL_PATHS_H_

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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

// The checkpoint that is stored with the graph in `file`, in the form that
// FindCheckpoint gives; empty if there is none. `format` is as in Model.
std::string OwnCheckpoint(const std::filesystem::path& file,
                          std::string_view format);

// Whether a file of this name, in the folder of a checkpoint that
// FindCheckpoint gave, would be part of it.
bool IsPartOfCheckpoint(std::string_view name,
                        const std::filesystem::path& checkpoint);

// The files of such a checkpoint, sorted. There are none if it is empty.
std::vector<std::filesystem::path> CheckpointFiles(
    const std::filesystem::path& checkpoint);

// The regular files in the folder and below it, sorted.
std::vector<std::filesystem::path> FilesBelow(
    const std::filesystem::path& folder);

// Whether a SavedModel keeps its weights or assets in a folder of this name.
bool IsSavedModelSubfolder(std::string_view name);

// The files that make up the model at `path`, and the checkpoint that is chosen
// for it, if any. Reads none of them, so it may list more than a run needs.
std::vector<std::filesystem::path> FilesOfModel(
    const std::filesystem::path& path, const std::filesystem::path& checkpoint);

// The folder's name, after that of its parent if it is only a version number.
std::string FolderTitle(const std::filesystem::path& folder);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_MODEL_PATHS_H_
