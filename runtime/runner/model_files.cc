#include "runtime/runner/model_files.h"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <vector>

#include "runtime/core/status_macros.h"
#include "runtime/formats/file.h"
#include "runtime/formats/model_paths.h"
#include "runtime/formats/sha256.h"
#include "runtime/ops/traits_of.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> HomeFolders() {
  std::vector<fs::path> homes;
  if (const char* home = std::getenv("HOME")) homes.emplace_back(home);
  passwd entry = {};
  passwd* found = nullptr;
  std::array<char, 4096> text = {};
  getpwuid_r(geteuid(), &entry, text.data(), text.size(), &found);
  if (found != nullptr) homes.emplace_back(found->pw_dir);
  return homes;
}

// Whether the folder is the user's home, one above it, or one for everybody
// such as /tmp. What lies there has nothing to do with a model beside it.
bool HoldsUnrelatedFiles(const fs::path& folder) {
  std::error_code error;
  constexpr fs::perms kShared = fs::perms::sticky_bit | fs::perms::others_write;
  if ((fs::status(folder, error).permissions() & kShared) == kShared)
    return true;
  const std::string own = fs::path(CanonicalPath(folder)) / "";
  return std::ranges::any_of(HomeFolders(), [&](const fs::path& home) {
    return (fs::path(CanonicalPath(home)) / "").native().starts_with(own);
  });
}

// The files that decide the values of the stored state.
std::vector<fs::path> StateFiles(const Model& model) {
  std::vector<fs::path> files = CheckpointFiles(model.checkpoint);
  // An index has a checksum of every tensor, which restoring verifies.
  if (const fs::path index = model.checkpoint + ".index";
      std::ranges::count(files, index) > 0)
    files = {index};
  if (model.format == "saved_model") {
    for (fs::path& asset :
         FilesBelow(fs::path(model.file).parent_path() / "assets"))
      files.push_back(std::move(asset));
  }
  return files;
}

bool IsWrittenAfter(const fs::path& file, int64_t unix_micros) {
  struct stat info = {};
  return stat(file.c_str(), &info) == 0 &&
         info.st_mtim.tv_sec * 1'000'000 + info.st_mtim.tv_nsec / 1000 >
             unix_micros;
}

}  // namespace

absl::Status AllowReadingModel(const Model& model, FileAccess& files) {
  const fs::path folder = fs::path(model.file).parent_path();
  const bool is_saved_model = model.format == "saved_model";
  const bool is_own_folder = !HoldsUnrelatedFiles(folder);
  RETURN_IF_ERROR(
      files.AllowReading(folder.native(), [=](std::string_view name) {
        if (IsSavedModelSubfolder(name)) return is_saved_model || is_own_folder;
        std::error_code error;
        return is_own_folder && !name.starts_with('.') &&
               (is_saved_model || !fs::is_directory(folder / name, error));
      }));
  if (model.checkpoint.empty()) return absl::OkStatus();
  const fs::path checkpoint = model.checkpoint;
  return files.AllowReading(
      checkpoint.parent_path().native(), [checkpoint](std::string_view name) {
        std::error_code error;
        return IsPartOfCheckpoint(name, checkpoint) &&
               !fs::is_directory(checkpoint.parent_path() / name, error);
      });
}

std::vector<std::string> FilesNamedInGraph(const Graph& graph,
                                           const FileAccess& files) {
  std::set<std::string> named;
  for (const Node& node : graph.nodes()) {
    if (!TraitsOf(node.op).Has(op_traits::kReadsFile)) continue;
    const std::vector<ArgumentSchema>& arguments =
        FindOp(node.op)->schema.inputs;
    const size_t input =
        std::ranges::find(arguments, "filename", &ArgumentSchema::name) -
        arguments.begin();
    if (input >= node.inputs.size()) continue;
    const AttrValue* value = graph[node.inputs[input].node].attrs.Find("value");
    for (const Literal& literal : value != nullptr
                                      ? value->values<Literal>()
                                      : absl::Span<const Literal>()) {
      if (literal.dtype() != DType::kString ||
          literal.shape().num_elements() != 1)
        continue;
      const absl::StatusOr<Tensor> name = literal.ToTensor(DefaultAllocator());
      const absl::StatusOr<std::string> path =
          name.ok() ? files.Resolve(*name->data<std::string>()) : name.status();
      std::error_code error;
      if (path.ok() && fs::is_regular_file(*path, error)) named.insert(*path);
    }
  }
  return {named.begin(), named.end()};
}

std::string HashStoredState(const Model& model,
                            const std::vector<std::string>& named) {
  std::vector<fs::path> files = StateFiles(model);
  files.insert(files.end(), named.begin(), named.end());
  std::string hashes;
  for (const fs::path& file : files) {
    // Whatever needs a file that cannot be read fails with a better message.
    hashes += Sha256OfFile(file).value_or("unreadable");
  }
  return Sha256(hashes);
}

absl::Status CheckModelUnchanged(const Model& model,
                                 const std::string& state_hash,
                                 const proto::Run& earlier) {
  const proto::ModelInfo& then = earlier.model();
  const auto changed = [&](std::string_view what) {
    return FailedPrecondition(what, " has changed since run ",
                              earlier.summary().run_id(),
                              ", which therefore cannot be repeated; profile "
                              "the model again");
  };
  if (model.content_hash != then.content_hash())
    return changed(absl::StrCat("'", then.path(), "'"));
  // A run without a hash has only its date to go by.
  const auto is_newer = [&](const fs::path& file) {
    return IsWrittenAfter(file, earlier.summary().created_unix_micros());
  };
  if (then.state_hash().empty()
          ? std::ranges::none_of(StateFiles(model), is_newer)
          : then.state_hash() == state_hash)
    return absl::OkStatus();
  if (model.format == "saved_model")
    return changed(
        absl::StrCat("the checkpoint or an asset of '", then.path(), "'"));
  if (model.checkpoint.empty())
    return changed(absl::StrCat("a file that '", then.path(), "' reads"));
  return changed(absl::StrCat("a file that the graph reads or the checkpoint '",
                              model.checkpoint, "'"));
}

}  // namespace stepscope
