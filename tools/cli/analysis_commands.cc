#include "tools/cli/analysis_commands.h"

#include <algorithm>

#include "daemon/client/client.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/file.h"
#include "runtime/profile/thread_setup.h"
#include "runtime/profile/tuning/tune_report.h"
#include "runtime/profile/units.h"
#include "tools/cli/progress_line.h"
#include "tools/cli/requests.h"

namespace stepscope {
namespace {

// For a run whose machine is unknown.
constexpr int kUsualCores = 8;

absl::StatusOr<proto::RerunResult> Rerun(const Arguments& arguments,
                                         Client& client) {
  proto::RerunRequest request;
  request.set_first_run_id(arguments.run_id);
  request.set_second_run_id(arguments.second_run_id.value_or(arguments.run_id));
  request.set_budget_seconds(arguments.budget_seconds);
  ASSIGN_OR_RETURN(*request.mutable_feeds(), MakeFeeds(arguments));
  if (!arguments.second_run_id) {
    ASSIGN_OR_RETURN(const auto run, client.GetRun(arguments.run_id));
    ASSIGN_OR_RETURN(*request.mutable_second_options(),
                     MakeOptions(arguments, run->options()));
  }
  const ProgressLine line;
  return client.Rerun(request, [&line](const proto::RunProgress& progress) {
    line.Show(progress.phase());
  });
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
                                           bool& passed) {
  ASSIGN_OR_RETURN(const auto client, Client::Connect(daemon));
  int64_t first_id = arguments.run_id;
  int64_t second_id = arguments.second_run_id.value_or(0);
  if (arguments.rerun || !arguments.second_run_id) {
    ASSIGN_OR_RETURN(const proto::RerunResult fresh, Rerun(arguments, *client));
    first_id = fresh.first().run_id();
    second_id = fresh.second().run_id();
  }
  ASSIGN_OR_RETURN(const auto first, client->GetRun(first_id));
  ASSIGN_OR_RETURN(const auto second, client->GetRun(second_id));
  ASSIGN_OR_RETURN(const auto history, client->ListRuns());
  const Comparison comparison =
      CompareRuns({*first, ReadActivity(*first)},
                  {*second, ReadActivity(*second)}, history.runs());
  if (const std::optional<double> percent = arguments.fail_if_slower) {
    // A gate that passed for want of figures would hide a regression.
    if (comparison.step.first_ms == 0 || comparison.step.second_ms == 0) {
      return FailedPrecondition(
          "run ", comparison.step.first_ms == 0 ? first_id : second_id,
          " timed no step; make it with `stepscope profile`, or add --rerun");
    }
    passed = !comparison.IsSlowerBy(*percent);
    if (!passed) {
      daemon.on_notice(absl::StrCat("the step time changed by ",
                                    FormatChange(comparison.step.change),
                                    ", which is more than ", *percent, "%"));
    }
  }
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
                                        const Printer& printer, bool& passed) {
  proto::TuneRequest request;
  ASSIGN_OR_RETURN(*request.mutable_run(), MakeRunRequest(arguments));
  *request.mutable_settings() = MakeTuneSettings(arguments);
  ASSIGN_OR_RETURN(const auto client, Client::Connect(daemon));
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
  passed = limit == 0 || result.trials(result.best()).memory_bytes() <= limit;
  std::string written = arguments.out;
  if (!written.empty()) {
    // The search took long, so its result is printed in any case.
    const absl::Status status =
        WriteFile(written, TunedConfig(result, FormatForName(written)));
    if (!status.ok()) {
      daemon.on_notice(std::string(status.message()));
      passed = false;
      written.clear();
    }
  }
  return printer.Tuned(result, written);
}

}  // namespace stepscope
