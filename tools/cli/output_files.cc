#include "tools/cli/output_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "re2/re2.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/tensor_file.h"
#include "runtime/formats/tensor_proto.h"
#include "tools/cli/requests.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

absl::Status CannotCreate(const fs::path& directory, std::string_view cause) {
  return FailedPrecondition("cannot create the directory '", directory.native(),
                            "': ", cause);
}

// The entries that have the name of an output. The directory need not exist.
absl::StatusOr<std::vector<fs::path>> OutputsIn(const fs::path& directory) {
  static const LazyRE2 kName = {R"(out(0|[1-9]\d*)\.(npy|tensor\.pb))"};
  std::vector<fs::path> files;
  std::error_code error;
  if (!fs::exists(directory, error)) return files;
  if (!fs::is_directory(directory, error))
    return CannotCreate(directory, "a file has that name");
  for (fs::directory_iterator entry(directory, error), end;
       !error && entry != end; entry.increment(error)) {
    if (RE2::FullMatch(entry->path().filename().native(), *kName))
      files.push_back(entry->path());
  }
  if (!error) return files;
  return FailedPrecondition("cannot list the directory '", directory.native(),
                            "': ", error.message());
}

}  // namespace

absl::Status CheckOutIsNoInput(const Arguments& arguments, Client& client,
                               InputFiles inputs) {
  if (arguments.out.empty()) return absl::OkStatus();
  if (!arguments.model.empty()) {
    ASSIGN_OR_RETURN(const proto::ModelSpec model, MakeModelSpec(arguments));
    inputs.AddModel(model.path(), model.checkpoint());
  }
  for (const std::string& file : FeedAndConfigFiles(arguments))
    inputs.Add(file, "a feed or a config");
  ASSIGN_OR_RETURN(const proto::DaemonStatus daemon, client.GetStatus());
  inputs.AddStateDir(daemon.state_dir());
  if (arguments.command != Command::kRun)
    return inputs.CheckNotReplacedBy(arguments.out);
  // "missing/../results" leads somewhere only once its folders have been made.
  std::error_code error;
  fs::path folder = arguments.out;
  if (!fs::exists(folder, error)) folder = fs::weakly_canonical(folder, error);
  // Each of these is either replaced or removed.
  ASSIGN_OR_RETURN(const auto earlier,
                   OutputsIn(error ? fs::path(arguments.out) : folder));
  for (const fs::path& file : earlier)
    RETURN_IF_ERROR(inputs.CheckNotReplacedBy(file));
  return absl::OkStatus();
}

absl::Status CheckOutIsNoInputOf(const proto::Run& run,
                                 const Arguments& arguments, Client& client) {
  InputFiles inputs;
  inputs.AddRun(run);
  return CheckOutIsNoInput(arguments, client, std::move(inputs));
}

absl::StatusOr<std::vector<std::string>> WriteOutputs(
    const proto::RunResult& result, const fs::path& directory) {
  std::error_code error;
  fs::create_directories(directory, error);
  if (error) return CannotCreate(directory, error.message());
  std::vector<PendingFile> drafts;
  std::vector<std::string> files;
  for (const tensorflow::NamedTensorProto& output : result.outputs()) {
    ASSIGN_OR_RETURN(const Tensor tensor, TensorFromProto(output.tensor()));
    ASSIGN_OR_RETURN(
        PendingFile draft,
        DraftTensorFile(directory / absl::StrCat("out", files.size()), tensor));
    files.push_back(draft.path().native());
    drafts.push_back(std::move(draft));
  }
  ASSIGN_OR_RETURN(const auto earlier, OutputsIn(directory));
  for (const fs::path& file : earlier) {
    if (std::ranges::count(files, file.native()) > 0) continue;
    fs::remove(file, error);
    if (error) {
      return FailedPrecondition("cannot remove the earlier output '",
                                file.native(), "': ", error.message());
    }
  }
  for (PendingFile& draft : drafts) RETURN_IF_ERROR(draft.Publish());
  return files;
}

bool IsStandardOutput(const fs::path& path) {
  struct stat named = {};
  struct stat standard = {};
  return stat(path.c_str(), &named) == 0 &&
         fstat(STDOUT_FILENO, &standard) == 0 &&
         named.st_dev == standard.st_dev && named.st_ino == standard.st_ino;
}

}  // namespace stepscope
