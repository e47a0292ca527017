#include "runtime/profile/tuning/tune_report.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "runtime/profile/report/units.h"

namespace stepscope {
namespace {

using proto::TuneTrial;

// A comment in Python and in a text proto alike.
std::string Provenance(const proto::TuneResult& result) {
  std::string comment =
      result.engine() == "stepscope"
          ? "# Measured on Stepscope's runtime. What helps there may not help "
            "on TensorFlow.\n"
          : absl::StrCat("# Measured on the TensorFlow server at ",
                         absl::CEscape(result.engine()), ".\n");
  if (const int64_t batch = result.trials(result.best()).batch_size();
      batch > 0)
    absl::StrAppend(&comment, "# Feed batches of ", batch, ".\n");
  return comment;
}

}  // namespace

std::vector<int> ParetoFront(const TuneTrials& trials) {
  std::vector<int> order;
  for (int i = 0; i < trials.size(); ++i) {
    if (trials[i].outcome() != TuneTrial::REJECTED) order.push_back(i);
  }
  std::ranges::stable_sort(order, {}, [&](int i) {
    return std::pair(trials[i].memory_bytes(), trials[i].ms());
  });
  std::vector<int> front;
  for (const int i : order) {
    if (front.empty() || trials[i].ms() < trials[front.back()].ms())
      front.push_back(i);
  }
  return front;
}

std::string OutcomeName(TuneTrial::Outcome outcome) {
  return absl::StrReplaceAll(
      absl::AsciiStrToLower(TuneTrial::Outcome_Name(outcome)), {{"_", " "}});
}

std::string ChangesText(const TuneTrial& trial) {
  return absl::StrReplaceAll(absl::StrJoin(trial.changes(), ", "),
                             {{"graph_options.rewrite_options.", ""},
                              {"graph_options.optimizer_options.", ""},
                              {"experimental.", ""},
                              {"stepscope.", ""},
                              {"_parallelism_threads", ""}});
}

std::string FormatSpeed(double ms, proto::TuneSettings::Goal goal) {
  return goal == proto::TuneSettings::THROUGHPUT ? FormatCount(1e3 / ms) + "/s"
                                                 : FormatMillis(ms);
}

std::string AgainstStart(const proto::TuneResult& result, double ms) {
  const double start_ms = result.trials(0).ms();
  return start_ms > 0 ? FormatChange(ms / start_ms - 1) : "";
}

Difference Confirmation(const proto::TuneResult& result) {
  return CompareRounds(result.confirmed_start().interleaving().round_ms(),
                       result.confirmed_winner().interleaving().round_ms());
}

std::string Recommendation(const proto::TuneResult& result) {
  if (result.best() == 0)
    return "Keep the config that you started from: nothing was measurably "
           "better.";
  const proto::TuneSettings::Goal goal = result.settings().goal();
  const Difference difference = Confirmation(result);
  return absl::StrCat(
      "Use trial ", result.best(), ". Measured afresh, it gives ",
      FormatSpeed(difference.second_ms, goal), " against ",
      FormatSpeed(difference.first_ms, goal), ": ", difference.ToString(),
      goal == proto::TuneSettings::THROUGHPUT ? " in the time of an example"
                                              : "",
      ". It holds ", FormatBytes(result.trials(result.best()).memory_bytes()),
      " against ", FormatBytes(result.trials(0).memory_bytes()), ".");
}

std::string TunedConfig(const proto::TuneResult& result, OptionsFormat format) {
  return (format == OptionsFormat::kText ? Provenance(result) : "") +
         SerializeOptions(result.trials(result.best()).options(),
                          OptionsPart::kConfig, format);
}

std::string TunedPython(const proto::TuneResult& result) {
  return Provenance(result) +
         OptionsToPython(result.trials(result.best()).options());
}

}  // namespace stepscope
