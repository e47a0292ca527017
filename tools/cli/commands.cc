#include "tools/cli/commands.h"

#include <cstdlib>
#include <memory>
#include <vector>

#include "absl/time/clock.h"
#include "daemon/client/client.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/file.h"
#include "runtime/profile/report/run_pages.h"
#include "runtime/trace/import/trace_import.h"
#include "tools/cli/analysis_commands.h"
#include "tools/cli/gpu_report.h"
#include "tools/cli/history_commands.h"
#include "tools/cli/output_files.h"
#include "tools/cli/printer.h"
#include "tools/cli/progress_line.h"
#include "tools/cli/requests.h"

namespace stepscope {
namespace {

using Output = absl::StatusOr<std::string>;

absl::StatusOr<proto::RunResult> RunWithProgress(
    Client& client, const proto::RunModelRequest& request) {
  const ProgressLine line;
  return client.RunModel(request, [&line](const proto::RunProgress& progress) {
    line.Show(progress.phase(), progress.steps_done(), progress.steps_total());
  });
}

Output RunModel(const Arguments& arguments, const ClientOptions& daemon,
                const Printer& printer) {
  ASSIGN_OR_RETURN(const proto::RunModelRequest request,
                   MakeRunRequest(arguments));
  ASSIGN_OR_RETURN(const auto client, Client::Connect(daemon));
  RETURN_IF_ERROR(CheckOutIsNoInput(arguments, *client));
  ASSIGN_OR_RETURN(const proto::RunResult result,
                   RunWithProgress(*client, request));
  std::vector<std::string> files;
  if (request.return_outputs()) {
    RETURN_IF_ERROR(CheckOutIsNoInputOf(result.run(), arguments, *client));
    ASSIGN_OR_RETURN(files, WriteOutputs(result, arguments.out));
  }
  return printer.Run(result.run(), files);
}

// A batch that does not fit in memory ends nothing, since finding that limit is
// one use of a sweep.
Output SweepBatches(const Arguments& arguments, const ClientOptions& daemon,
                    const Printer& printer, ExitStatus& exit_status) {
  ASSIGN_OR_RETURN(proto::RunModelRequest request, MakeRunRequest(arguments));
  ASSIGN_OR_RETURN(const auto client, Client::Connect(daemon));
  request.set_sweep_id(absl::ToUnixMicros(absl::Now()));
  std::vector<BatchResult> results;
  for (const int64_t batch_size : arguments.batch_sizes) {
    request.set_batch_size(batch_size);
    const absl::StatusOr<proto::RunResult> result =
        RunWithProgress(*client, request);
    if (absl::IsResourceExhausted(result.status())) {
      results.push_back({.batch_size = batch_size,
                         .error = std::string(result.status().message())});
      exit_status = ExitStatus::kFailure;
      continue;
    }
    RETURN_IF_ERROR(
        WithContext(result.status(), absl::StrCat("--batch ", batch_size)));
    results.push_back(BatchResult::Of(result->run()));
  }
  return printer.Swept(results);
}

Output ExportComparison(const proto::Run& first, int64_t second_id,
                        const Arguments& arguments, Client& client) {
  ASSIGN_OR_RETURN(const auto second, client.GetRun(second_id));
  RETURN_IF_ERROR(CheckOutIsNoInputOf(*second, arguments, client));
  ASSIGN_OR_RETURN(const auto history, client.ListRuns());
  const Activity activities[] = {ReadActivity(first), ReadActivity(*second)};
  const ComparedRun a = {first, activities[0]};
  const ComparedRun b = {*second, activities[1]};
  return ComparisonPage(a, b, CompareRuns(a, b, history.runs()));
}

Output Export(const Arguments& arguments, const ClientOptions& daemon,
              const Printer& printer) {
  ASSIGN_OR_RETURN(const auto client, Client::Connect(daemon));
  ASSIGN_OR_RETURN(const auto run, client->GetRun(arguments.run_id));
  RETURN_IF_ERROR(CheckOutIsNoInputOf(*run, arguments, *client));
  ASSIGN_OR_RETURN(
      const std::string contents,
      arguments.second_run_id
          ? ExportComparison(*run, *arguments.second_run_id, arguments, *client)
          : ExportRun(*run, arguments.format, arguments.export_step));
  RETURN_IF_ERROR(WriteFile(arguments.out, contents));
  return printer.Exported(arguments.run_id, arguments.out);
}

// Uses the same order of precedence as ClientOptions.
bool NamesTarget(const ClientOptions& daemon) {
  const char* variable = std::getenv("STEPSCOPE_TARGET");
  return !daemon.target.empty() ||
         (daemon.state_dir.empty() && variable != nullptr && *variable != '\0');
}

Output DaemonStatus(ClientOptions daemon, const Printer& printer) {
  daemon.start_if_needed = false;
  const absl::StatusOr<std::unique_ptr<Client>> client =
      Client::Connect(daemon);
  const absl::StatusOr<proto::DaemonStatus> status =
      client.ok() ? (*client)->GetStatus() : client.status();
  // The user's own daemon comes and goes, but a target is meant to be there.
  if (absl::IsUnavailable(status.status()) && !NamesTarget(daemon)) {
    const std::optional<int> pid = StateDirOwner(daemon);
    return pid ? printer.DaemonNotServing(*pid)
               : printer.NoDaemon(/*stopped=*/false);
  }
  RETURN_IF_ERROR(status.status());
  return printer.Daemon(*status, (*client)->address());
}

// Connects, and returns what one method of the client does.
template <typename Method, typename... Parameters>
auto Ask(const ClientOptions& daemon, Method method,
         const Parameters&... parameters)
    -> std::invoke_result_t<Method, Client&, const Parameters&...> {
  ASSIGN_OR_RETURN(const auto client, Client::Connect(daemon));
  return (*client.*method)(parameters...);
}

}  // namespace

Output Execute(const Arguments& arguments, const ClientOptions& daemon,
               ExitStatus& exit_status) {
  const std::unique_ptr<Printer> printer =
      arguments.json ? MakeJsonPrinter() : MakeTextPrinter(arguments.top);
  switch (arguments.command) {
    case Command::kRun:
    case Command::kProfile:
      return arguments.batch_sizes.empty()
                 ? RunModel(arguments, daemon, *printer)
                 : SweepBatches(arguments, daemon, *printer, exit_status);
    case Command::kCompare:
      return CompareCommand(arguments, daemon, *printer, exit_status);
    case Command::kPredict:
      return PredictCommand(arguments, daemon, *printer);
    case Command::kTune:
      return TuneCommand(arguments, daemon, *printer, exit_status);
    case Command::kRuns:
      return RunsCommand(arguments, daemon, *printer);
    case Command::kRename:
      return RenameCommand(arguments, daemon, *printer);
    case Command::kDelete:
      return DeleteCommand(arguments, daemon, *printer);
    case Command::kShow: {
      ASSIGN_OR_RETURN(const auto run,
                       Ask(daemon, &Client::GetRun, arguments.run_id));
      return printer->Run(*run, /*files=*/{});
    }
    case Command::kImport: {
      ASSIGN_OR_RETURN(proto::Run run, ImportTrace(arguments.trace_file));
      if (!arguments.name.empty())
        run.mutable_summary()->set_name(arguments.name);
      ASSIGN_OR_RETURN(const auto client, Client::Connect(daemon));
      RETURN_IF_ERROR(client->ImportRun(run));
      return printer->Run(run, /*files=*/{});
    }
    case Command::kRecord: {
      ASSIGN_OR_RETURN(const auto client, Client::Connect(daemon));
      ASSIGN_OR_RETURN(const auto stored,
                       client->RecordEager(arguments.seconds, arguments.name));
      ASSIGN_OR_RETURN(const auto run, client->GetRun(stored.run_id()));
      return printer->Run(*run, /*files=*/{});
    }
    case Command::kExport:
      return Export(arguments, daemon, *printer);
    case Command::kInspect: {
      ASSIGN_OR_RETURN(const auto spec, MakeModelSpec(arguments));
      ASSIGN_OR_RETURN(const auto model,
                       Ask(daemon, &Client::InspectModel, spec));
      return printer->Model(model);
    }
    case Command::kOps: {
      ASSIGN_OR_RETURN(const auto ops, Ask(daemon, &Client::ListOps));
      return printer->Ops(ops);
    }
    case Command::kDevices: {
      ASSIGN_OR_RETURN(const auto devices, Ask(daemon, &Client::ListDevices));
      return printer->Devices(devices);
    }
    case Command::kDoctor: {
      ASSIGN_OR_RETURN(const auto report, Ask(daemon, &Client::CheckGpus));
      if (CountFaults(report) > 0) exit_status = ExitStatus::kFailure;
      return printer->Kernels(report);
    }
    case Command::kVerify: {
      ASSIGN_OR_RETURN(const auto request, MakeRunRequest(arguments));
      ASSIGN_OR_RETURN(const auto report,
                       Ask(daemon, &Client::VerifyModel, request));
      if (CountFaults(report) > 0) exit_status = ExitStatus::kFailure;
      return printer->Verification(report);
    }
    case Command::kConfigCheck: {
      ASSIGN_OR_RETURN(const auto options, MakeOptions(arguments, {}));
      proto::ModelSpec model;
      if (!arguments.model.empty()) {
        ASSIGN_OR_RETURN(model, MakeModelSpec(arguments));
      }
      ASSIGN_OR_RETURN(const auto report,
                       Ask(daemon, &Client::CheckModelOptions, model, options));
      return printer->OptionOutcomes(report);
    }
    case Command::kDaemonStatus:
      return DaemonStatus(daemon, *printer);
    case Command::kDaemonStop:
      break;
  }
  ASSIGN_OR_RETURN(const bool stopped, StopDaemon(daemon));
  return printer->NoDaemon(stopped);
}

}  // namespace stepscope
