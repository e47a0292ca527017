#include "tools/cli/history_commands.h"

#include <filesystem>

#include "absl/strings/strip.h"
#include "daemon/client/client.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/file.h"
#include "runtime/formats/model_paths.h"

namespace stepscope {
namespace {

// `wanted` is the name that the history shows, perhaps without its signature or
// its extension, or else a path that ends in that name.
bool IsRunOf(const proto::RunSummary& run, std::string_view wanted) {
  wanted = absl::StripSuffix(wanted, "/");
  const std::string& shown = run.model_name();
  const std::string file =
      shown.ends_with(')') ? shown.substr(0, shown.rfind(" (")) : shown;
  return wanted == shown || wanted == file || wanted.ends_with("/" + file) ||
         wanted == std::filesystem::path(file).replace_extension().native();
}

// The file or the folder after which the history names the model at this path.
std::string NamingPath(const std::string& path) {
  const std::filesystem::path file = FindGraphFile(path).value_or(path);
  return file.stem() == "saved_model"
             ? FolderTitle(CanonicalPath(file.parent_path() / "."))
             : file.native();
}

}  // namespace

absl::StatusOr<std::string> RunsCommand(const Arguments& arguments,
                                        const ClientOptions& daemon,
                                        const Printer& printer) {
  ASSIGN_OR_RETURN(const auto client, Client::Connect(daemon));
  ASSIGN_OR_RETURN(const proto::ListRunsResponse history, client->ListRuns());
  const std::string model = NamingPath(arguments.listed_model.value_or(""));
  proto::ListRunsResponse listed;
  for (const proto::RunSummary& run : history.runs()) {
    if (listed.runs_size() == arguments.limit) break;
    if (!arguments.listed_model || IsRunOf(run, *arguments.listed_model) ||
        IsRunOf(run, model))
      *listed.add_runs() = run;
  }
  return printer.Runs(listed, history.runs_size());
}

absl::StatusOr<std::string> RenameCommand(const Arguments& arguments,
                                          const ClientOptions& daemon,
                                          const Printer& printer) {
  ASSIGN_OR_RETURN(const auto client, Client::Connect(daemon));
  RETURN_IF_ERROR(client->RenameRun(arguments.run_id, arguments.name));
  return printer.Renamed(arguments.run_id, arguments.name);
}

absl::StatusOr<std::string> DeleteCommand(const Arguments& arguments,
                                          const ClientOptions& daemon,
                                          const Printer& printer) {
  proto::DeleteRunsRequest request;
  request.mutable_run_ids()->Assign(arguments.deleted_run_ids.begin(),
                                    arguments.deleted_run_ids.end());
  request.set_all(arguments.deletes_all);
  if (arguments.deletes_before) {
    request.set_created_before_unix_micros(
        absl::ToUnixMicros(*arguments.deletes_before));
  }
  ASSIGN_OR_RETURN(const auto client, Client::Connect(daemon));
  ASSIGN_OR_RETURN(const auto deleted, client->DeleteRuns(request));
  return printer.Deleted({deleted.run_ids().begin(), deleted.run_ids().end()});
}

}  // namespace stepscope
