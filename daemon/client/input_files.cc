#include "daemon/client/input_files.h"

#include "daemon/process/state_dir.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/model_paths.h"

namespace stepscope {

namespace fs = std::filesystem;

void InputFiles::Add(fs::path file, std::string role) {
  files_and_roles_.emplace_back(std::move(file), std::move(role));
}

void InputFiles::AddModel(const std::string& path,
                          const std::string& checkpoint) {
  if (path.empty()) return;
  for (fs::path& file : FilesOfModel(path, checkpoint))
    Add(std::move(file), "a file of the model");
}

void InputFiles::AddRun(const proto::Run& run) {
  AddModel(run.model().path(), run.model().checkpoint());
  const std::string role =
      absl::StrCat("an input of run ", run.summary().run_id());
  for (const std::string& file : run.input_files()) Add(file, role);
  if (!run.input_files().empty()) return;
  // A run of version 0.1.0 has only the names of its feeds or its trace.
  if (run.summary().engine() == "imported")
    Add(run.summary().model_name(), role);
  for (const proto::InputDescription& input : run.inputs()) {
    if (input.has_checksum()) Add(input.source(), role);
  }
}

void InputFiles::AddStateDir(const std::string& path) {
  const absl::StatusOr<StateDir> directory = StateDir::Resolve(path);
  if (!directory.ok()) return;
  for (const char* suffix : {"", "-wal", "-shm"})
    Add(directory->history_path() + suffix, "the run history");
  Add(directory->owner_lock_path(), "the daemon's lock");
}

absl::Status InputFiles::CheckNotReplacedBy(const fs::path& output) const {
  std::error_code error;
  // Writing to anything else replaces nothing.
  if (!fs::is_regular_file(output, error)) return absl::OkStatus();
  for (const auto& [file, role] : files_and_roles_) {
    if (!fs::equivalent(file, output, error)) continue;
    return FailedPrecondition("writing '", output.native(),
                              "' would replace an input: '", file.native(),
                              "' is ", role, "; write somewhere else");
  }
  return absl::OkStatus();
}

}  // namespace stepscope
