#include "tools/cli/advice_report.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "runtime/profile/advice/advice.h"
#include "runtime/profile/compare/comparison.h"
#include "runtime/profile/report/labels.h"
#include "runtime/profile/report/units.h"
#include "runtime/profile/tuning/tune_report.h"
#include "tools/cli/printable.h"
#include "tools/cli/table.h"

namespace stepscope {
namespace {

constexpr size_t kListedNodes = 3;

std::string ShellWord(const std::string& word) {
  if (std::ranges::all_of(word, [](char c) {
        return absl::ascii_isalnum(c) || absl::StrContains("_.=", c);
      }))
    return word;
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

std::string HowToApply(const proto::Run& run, const Finding& finding) {
  if (!CheckRepeatable(run).ok() || finding.share == 0) {
    return "Change: " +
           absl::StrJoin(finding.changes, ", ",
                         [](std::string* text, const OptionChange& change) {
                           *text += change.ToString();
                         });
  }
  std::string command =
      absl::StrCat("Test it: stepscope compare ", run.summary().run_id());
  for (const OptionChange& change : finding.changes) {
    absl::StrAppend(&command, change.value ? " --set " : " --unset ",
                    ShellWord(change.value ? change.ToString() : change.path));
  }
  return command;
}

}  // namespace

std::string AdviceReport(const proto::Run& run, const Activity& activity) {
  Table table("><");
  int number = 0;
  const Advice advice = Advise(run, activity);
  if (!activity.steps.empty() && !advice.summary.empty())
    table.AddRow({"", advice.summary});
  for (const Finding& finding : advice.findings) {
    const std::string stake = finding.StakeText();
    table.AddRow({absl::StrCat(++number, "."),
                  stake.empty()
                      ? finding.title
                      : absl::StrCat(finding.title, " (", stake, ")")});
    table.AddRow({"", finding.evidence});
    if (const auto nodes = absl::MakeConstSpan(finding.nodes); nodes.size() > 1)
      table.AddRow(
          {"",
           absl::StrCat("Nodes: ",
                        absl::StrJoin(nodes.subspan(0, kListedNodes), ", ",
                                      [](std::string* text, const auto& node) {
                                        *text += ShortName(node);
                                      }),
                        nodes.size() > kListedNodes ? " and more" : "")});
    table.AddRow({"", finding.remedy});
    if (!finding.changes.empty()) table.AddRow({"", HowToApply(run, finding)});
  }
  return table.ToSection("Advice");
}

std::string TuningReport(const proto::TuneResult& result,
                         const std::string& file) {
  const proto::TuneSettings::Goal goal = result.settings().goal();
  const std::vector<int> front = ParetoFront(result.trials());
  Table trials(">>>>><<");
  trials.AddRow({"TRIAL", "RUN",
                 goal == proto::TuneSettings::THROUGHPUT ? "EXAMPLES" : "STEP",
                 "TIME AGAINST START", "MEMORY", "OUTCOME", "CHANGES"});
  Table notes("<");
  for (int i = 0; i < result.trials_size(); ++i) {
    const proto::TuneTrial& trial = result.trials(i);
    const bool ran = trial.outcome() != proto::TuneTrial::REJECTED;
    trials.AddRow({absl::StrCat(std::ranges::count(front, i) > 0 ? "*" : "", i),
                   ran ? absl::StrCat(trial.run_id()) : "-",
                   ran ? FormatSpeed(goal == proto::TuneSettings::THROUGHPUT
                                         ? trial.ms()
                                         : trial.median_step_ms(),
                                     goal)
                       : "-",
                   ran ? AgainstStart(result, trial.ms()) : "-",
                   ran ? FormatBytes(trial.memory_bytes()) : "-",
                   OutcomeName(trial.outcome()), ChangesText(trial)});
    if (!ran)
      notes.AddRow({absl::StrCat("Trial ", i, ": ", trial.reason(), ".")});
  }
  for (const std::string& note : result.notes()) notes.AddRow({note});
  Table unreachable("<<");
  for (const proto::OptionOutcome& outcome : result.unreachable())
    unreachable.AddRow({outcome.field(), outcome.reason()});
  Table changes("<");
  for (const std::string& change : result.trials(result.best()).changes())
    changes.AddRow({change});

  std::string text =
      absl::StrCat(Recommendation(result), "\n", changes.ToString("  "),
                   trials.ToSection("Trials (* is on the Pareto front)"),
                   unreachable.ToSection("Out of reach on this engine"),
                   notes.ToSection("Notes"), "\n", TunedPython(result));
  if (result.best() != 0) {
    absl::StrAppend(&text, "\nFor each node's share: stepscope compare ",
                    result.confirmed_start().run_id(), " ",
                    result.confirmed_winner().run_id(), "\n");
  }
  if (!file.empty())
    absl::StrAppend(&text, "Wrote the config to ", Printable(file), "\n");
  return text;
}

}  // namespace stepscope
