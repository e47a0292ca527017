// Finds all the files of a model, starting from any one of its files.

#ifndef STEPSCOPE_RUNTIME_FORMATS_MODEL_PATHS_H_
#define STEPSCOPE_RUNTIME_FORMATS_MODEL_PATHS_H_

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace stepscope {

// Returns the file to read first. That is `path` itself, unless `path` is a
// folder, is named like a checkpoint, or lies in a subfolder of a SavedModel.
absl::StatusOr<std::filesystem::path> FindGraphFile(
    const std::filesystem::path& path);

// The saved_model.pb or saved_model.pbtxt in `folder`.
std::optional<std::filesystem::path> SavedModelIn(
    const std::filesystem::path& folder);

// The .meta file that goes with a checkpoint's prefix or with one of its files.
absl::StatusOr<std::filesystem::path> MetaGraphOfCheckpoint(
    const std::filesystem::path& checkpoint);

// `path` is a checkpoint's prefix, one of its files, or a pattern. Returns the
// string that a saver must be fed to restore that checkpoint: a prefix for V2,
// and a file or a pattern of shards for V1.
std::optional<std::string> FindCheckpoint(const std::filesystem::path& path);

// The checkpoint that is stored with the graph in `file`, in the form that
// FindCheckpoint gives; empty if there is none. `format` is as in Model.
std::string OwnCheckpoint(const std::filesystem::path& file,
                          std::string_view format);

// Whether a file called `name` in the checkpoint's folder would be part of the
// checkpoint. `checkpoint` must come from FindCheckpoint.
bool IsPartOfCheckpoint(std::string_view name,
                        const std::filesystem::path& checkpoint);

// Returns the sorted files of a checkpoint from FindCheckpoint, or no files if
// `checkpoint` is empty.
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

// Returns the folder's name for display. If the name is only a version number,
// the parent's name comes before it. A folder that is only called "saved_model"
// goes by its parent's name.
std::string FolderTitle(const std::filesystem::path& folder);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_MODEL_PATHS_H_
