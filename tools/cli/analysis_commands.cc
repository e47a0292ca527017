#include "tools/cli/analysis_commands.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "daemon/client/client.h"
#include "daemon/client/file_feed.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/file.h"
#include "runtime/profile/analysis/thread_setup.h"
#include "runtime/profile/tuning/tune_report.h"
#include "tools/cli/output_files.h"
#include "tools/cli/progress_line.h"
#include "tools/cli/requests.h"

namespace stepscope {
namespace {

// For a run whose machine is unknown.
constexpr int kUsualCores = 8;

// Reads the files of the feeds that were too large for the run to keep. The
// daemon prefers the user's own feeds, which come first, and checks that each
// value equals the value that the run had.
void AddLargeFeeds(const proto::Run& run, proto::RerunRequest& request) {
  for (const proto::InputDescription& input : run.inputs()) {
    const std::string& name = input.tensor().name();
    if (!input.has_checksum() || input.has_value() ||
        std::ranges::count(request.feeds(), name, &proto::Feed::name) > 0)
      continue;
    const std::optional<std::string> file = FeedFileOf(run, input);
    std::error_code error;
    proto::Feed feed;
    feed.set_name(name);
    feed.set_file_name(input.source());
    if (file && std::filesystem::is_regular_file(*file, error) &&
        ReadFeedFile(*file, feed).ok())
      *request.add_feeds() = std::move(feed);
  }
}

proto::RerunRequest MakeRoundsRequest(const Arguments& arguments) {
  proto::RerunRequest request;
  request.set_budget_seconds(arguments.budget_seconds);
  if (arguments.fail_if_slower)
    request.set_limit(*arguments.fail_if_slower / 100);
  request.set_name(arguments.name);
  for (const std::string& file : FeedAndConfigFiles(arguments))
    request.add_input_files(file);
  return request;
}

absl::StatusOr<proto::RerunRequest> MakeRerunRequest(const Arguments& arguments,
                                                     Client& client) {
  proto::RerunRequest request = MakeRoundsRequest(arguments);
  request.set_first_run_id(arguments.run_id);
  request.set_second_run_id(arguments.second_run_id.value_or(arguments.run_id));
  ASSIGN_OR_RETURN(*request.mutable_feeds(), MakeFeeds(arguments));
  ASSIGN_OR_RETURN(const auto first, client.GetRun(arguments.run_id));
  AddLargeFeeds(*first, request);
  if (arguments.second_run_id) {
    ASSIGN_OR_RETURN(const auto second,
                     client.GetRun(*arguments.second_run_id));
    AddLargeFeeds(*second, request);
  } else {
    ASSIGN_OR_RETURN(*request.mutable_second_options(),
                     MakeOptions(arguments, first->options()));
  }
  return request;
}

absl::StatusOr<proto::RerunResult> Rerun(const proto::RerunRequest& request,
                                         Client& client) {
  const ProgressLine line;
  return client.Rerun(request, [&line](const proto::RunProgress& progress) {
    line.Show(progress.phase());
  });
}

// Adds a repetition of both runs to the history, where a comparison finds it.
// Gives false, and tells the user why, if the daemon cannot repeat them.
absl::StatusOr<bool> TryToRerun(const Arguments& arguments,
                                const ClientOptions& daemon, Client& client) {
  ASSIGN_OR_RETURN(const auto request, MakeRerunRequest(arguments, client));
  absl::Status status = Rerun(request, client).status();
  if (status.ok()) return true;
  if (absl::IsUnavailable(status) || absl::IsCancelled(status)) return status;
  daemon.on_notice(absl::StrCat(status.message(),
                                "; the stored times are compared instead"));
  return false;
}

absl::StatusOr<proto::RerunRequest> MakeRaceRequest(Arguments arguments) {
  proto::RerunRequest request = MakeRoundsRequest(arguments);
  ASSIGN_OR_RETURN(*request.mutable_first_model(), MakeRunRequest(arguments));
  arguments.model = arguments.second_model;
  ASSIGN_OR_RETURN(*request.mutable_second_model(), MakeRunRequest(arguments));
  return request;
}

// A gate that fails outweighs one that cannot tell.
ExitStatus ApplyGates(const Comparison& comparison, const Arguments& arguments,
                      const ClientOptions& daemon) {
  ExitStatus status = ExitStatus::kSuccess;
  const auto apply = [&](std::optional<double> percent, auto gate,
                         auto reason) {
    if (!percent) return;
    const GateResult result = (comparison.*gate)(*percent);
    if (result == GateResult::kWithinLimit) return;
    daemon.on_notice((comparison.*reason)(*percent));
    if (status != ExitStatus::kFailure)
      status = result == GateResult::kOverLimit ? ExitStatus::kFailure
                                                : ExitStatus::kCannotTell;
  };
  apply(arguments.fail_if_slower, &Comparison::Gate, &Comparison::GateReason);
  apply(arguments.fail_if_larger, &Comparison::MemoryGate,
        &Comparison::MemoryGateReason);
  return status;
}

absl::Status WriteTunedConfig(const proto::TuneResult& result,
                              const Arguments& arguments, Client& client) {
  if (const auto run = client.GetRun(result.trials(result.best()).run_id());
      run.ok())
    RETURN_IF_ERROR(CheckOutIsNoInputOf(**run, arguments, client));
  return WriteFile(arguments.out,
                   TunedConfig(result, FormatForName(arguments.out)));
}

proto::TuneSettings MakeTuneSettings(const Arguments& arguments) {
  using proto::TuneSettings;
  TuneSettings settings;
  const bool implies_throughput =
      arguments.goal.empty() &&
      (arguments.clients > 0 || !arguments.batch_sizes.empty());
  if (arguments.goal == "throughput" || implies_throughput)
    settings.set_goal(TuneSettings::THROUGHPUT);
  if (arguments.goal == "memory") settings.set_goal(TuneSettings::MEMORY);
  settings.set_budget_seconds(arguments.budget_seconds);
  settings.set_clients(arguments.clients);
  settings.set_memory_limit_bytes(arguments.memory_limit_bytes);
  settings.mutable_batch_sizes()->Assign(arguments.batch_sizes.begin(),
                                         arguments.batch_sizes.end());
  settings.set_lower_precision(arguments.lower_precision);
  settings.set_tolerance(arguments.tolerance);
  return settings;
}

}  // namespace

absl::StatusOr<std::string> CompareCommand(const Arguments& arguments,
                                           const ClientOptions& daemon,
                                           const Printer& printer,
                                           ExitStatus& exit_status) {
  ASSIGN_OR_RETURN(const auto client, Client::Connect(daemon));
  int64_t first_id = arguments.run_id;
  int64_t second_id = arguments.second_run_id.value_or(0);
  const bool must_rerun = arguments.rerun || !arguments.second_run_id;
  if (must_rerun) {
    ASSIGN_OR_RETURN(const auto request,
                     arguments.second_model.empty()
                         ? MakeRerunRequest(arguments, *client)
                         : MakeRaceRequest(arguments));
    ASSIGN_OR_RETURN(const proto::RerunResult fresh, Rerun(request, *client));
    first_id = fresh.first().run_id();
    second_id = fresh.second().run_id();
  }
  ASSIGN_OR_RETURN(const auto first, client->GetRun(first_id));
  ASSIGN_OR_RETURN(const auto second, client->GetRun(second_id));
  bool is_repeatable = true;
  if (arguments.fail_if_slower && !must_rerun) {
    ASSIGN_OR_RETURN(is_repeatable, TryToRerun(arguments, daemon, *client));
  }
  ASSIGN_OR_RETURN(const auto history, client->ListRuns());
  Comparison comparison =
      CompareRuns({*first, ReadActivity(*first)},
                  {*second, ReadActivity(*second)}, history.runs());
  comparison.is_repeatable &= is_repeatable;
  exit_status = ApplyGates(comparison, arguments, daemon);
  return printer.Compared(comparison);
}

absl::StatusOr<std::string> PredictCommand(const Arguments& arguments,
                                           const ClientOptions& daemon,
                                           const Printer& printer) {
  ASSIGN_OR_RETURN(const auto client, Client::Connect(daemon));
  ASSIGN_OR_RETURN(const auto run, client->GetRun(arguments.run_id));
  std::vector<int> counts = arguments.threads;
  if (counts.empty() && arguments.speed_ups.empty()) {
    const int cores = ThreadsOf(*run).cores;
    const int most =
        std::min(cores > 0 ? cores : kUsualCores, kMaxPredictedThreads);
    for (int count = 1; count < most; count *= 2) counts.push_back(count);
    counts.push_back(most);
  }
  if (counts.empty()) counts = {0};
  const Activity activity = ReadActivity(*run);
  std::vector<Prediction> predictions;
  for (const int count : counts) {
    ASSIGN_OR_RETURN(predictions.emplace_back(),
                     Predict(*run, activity, {count, arguments.speed_ups}));
  }
  return printer.Predicted(arguments.run_id, predictions);
}

absl::StatusOr<std::string> TuneCommand(const Arguments& arguments,
                                        const ClientOptions& daemon,
                                        const Printer& printer,
                                        ExitStatus& exit_status) {
  proto::TuneRequest request;
  ASSIGN_OR_RETURN(*request.mutable_run(), MakeRunRequest(arguments));
  *request.mutable_settings() = MakeTuneSettings(arguments);
  ASSIGN_OR_RETURN(const auto client, Client::Connect(daemon));
  RETURN_IF_ERROR(CheckOutIsNoInput(arguments, *client));
  proto::TuneResult result;
  {
    const ProgressLine line;
    std::string best;
    ASSIGN_OR_RETURN(
        result,
        client->Tune(
            request,
            [&](const proto::RunProgress& progress) {
              line.Show(progress.steps_total() == 0
                            ? progress.phase()
                            : absl::StrCat(progress.phase(), ", after ",
                                           progress.steps_done(), " of ",
                                           progress.steps_total(), " s", best));
            },
            [&](const proto::TuneTrial& trial) {
              if (trial.outcome() <= proto::TuneTrial::BEST_SO_FAR)
                best = "; best so far " +
                       FormatSpeed(trial.ms(), request.settings().goal());
            }));
  }
  const int64_t limit = arguments.memory_limit_bytes;
  if (limit > 0 && result.trials(result.best()).memory_bytes() > limit)
    exit_status = ExitStatus::kFailure;
  std::string written = arguments.out;
  if (!written.empty()) {
    // The search took long, so its result is printed in any case.
    const absl::Status status = WriteTunedConfig(result, arguments, *client);
    if (!status.ok()) {
      daemon.on_notice(std::string(status.message()));
      exit_status = ExitStatus::kFailure;
      written.clear();
    }
  }
  return printer.Tuned(result, written);
}

}  // namespace stepscope
