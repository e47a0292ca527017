#include "runtime/profile/compare/comparison.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "runtime/core/status_macros.h"
#include "runtime/profile/analysis/memory_use.h"
#include "runtime/profile/analysis/op_table.h"
#include "runtime/profile/compare/option_changes.h"
#include "runtime/profile/report/labels.h"
#include "runtime/profile/report/units.h"

namespace stepscope {
namespace {

using History = google::protobuf::RepeatedPtrField<proto::RunSummary>;
using RunPair = std::pair<const proto::RunSummary*, const proto::RunSummary*>;

bool IsImported(const proto::Run& run) {
  return run.summary().engine() == "imported";
}

std::optional<RunPair> FindInterleaved(const proto::RunSummary& first,
                                       const proto::RunSummary& second,
                                       const History& history) {
  std::map<int64_t, const proto::RunSummary*> partners;
  for (const proto::RunSummary& run : history) {
    if (!run.has_interleaving()) continue;
    const auto [partner, is_new] =
        partners.try_emplace(run.interleaving().id(), &run);
    if (is_new) continue;
    for (const RunPair& pair :
         {RunPair(&run, partner->second), RunPair(partner->second, &run)}) {
      if (pair.first->interleaving().repeats_run() == first.run_id() &&
          pair.second->interleaving().repeats_run() == second.run_id())
        return pair;
    }
  }
  if (first.has_interleaving() && first.run_id() != second.run_id() &&
      first.interleaving().id() == second.interleaving().id())
    return RunPair(&first, &second);
  return std::nullopt;
}

std::vector<double> TracedTimes(const proto::Run& run) {
  std::vector<double> times;
  for (const proto::TracedStep& step : run.traced_steps())
    times.push_back(step.step_ms());
  return times;
}

SeparateRun Separate(const proto::Run& run, absl::Span<const double> step_ms) {
  SeparateRun separate = {step_ms};
  if (run.has_lost_core_share())
    separate.lost_core_share = run.lost_core_share();
  return separate;
}

// Traced steps are slower, so like is compared with like where it can be.
Difference CompareSteps(const proto::Run& first, const proto::Run& second,
                        Comparison& comparison) {
  if (!first.step_ms().empty() && !second.step_ms().empty())
    return CompareSeparateRuns(Separate(first, first.step_ms()),
                               Separate(second, second.step_ms()));
  std::vector<double> times[] = {TracedTimes(first), TracedTimes(second)};
  const bool both_traced = !times[0].empty() && !times[1].empty();
  if (times[0].empty())
    times[0].assign(first.step_ms().begin(), first.step_ms().end());
  if (times[1].empty())
    times[1].assign(second.step_ms().begin(), second.step_ms().end());
  if (!times[0].empty() && !times[1].empty()) {
    comparison.mixes_traced_times = !both_traced;
    comparison.warnings.emplace_back(
        both_traced ? "Not both runs have untraced steps, so the times are "
                      "those of traced ones."
                    : "One run's steps were traced and the other's were not.");
  }
  return CompareSeparateRuns(Separate(first, times[0]),
                             Separate(second, times[1]));
}

// The functions from here to Warn give nothing if the run does not say.
std::string ModelOf(const proto::Run& run) {
  const proto::ModelInfo& model = run.model();
  if (model.content_hash().empty()) return "";
  return absl::StrCat("SHA-256 ", model.content_hash().substr(0, 12),
                      model.tags().empty() ? "" : ", tags ",
                      absl::StrJoin(model.tags(), ","));
}

std::string WeightsOf(const proto::Run& run) {
  return run.model().checkpoint();
}

std::string InputsOf(const proto::Run& run) {
  std::vector<std::string> inputs;
  for (const proto::InputDescription& input : run.inputs()) {
    const proto::TensorSpec& tensor = input.tensor();
    inputs.push_back(absl::StrCat(
        tensor.name(), " ", TensorLabel(tensor.dtype(), tensor.shape()), " ",
        input.has_checksum()
            ? absl::StrCat("with checksum ",
                           absl::Hex(input.checksum(), absl::kZeroPad8))
            : input.source()));
  }
  std::ranges::sort(inputs);
  return absl::StrJoin(inputs, ", ");
}

std::string FetchesOf(const proto::Run& run) {
  std::vector<std::string> names(run.targets().begin(), run.targets().end());
  for (const proto::TensorSpec& output : run.outputs())
    names.push_back(output.name());
  std::ranges::sort(names);
  return absl::StrJoin(names, ", ");
}

std::string MachineOf(const proto::Run& run) {
  const proto::Machine& machine = run.machine();
  if (machine.cores() == 0) return "";
  return absl::StrCat(machine.host_name(), " (", machine.cpu_model(), ", ",
                      machine.cores(), " cores)");
}

std::string EngineOf(const proto::Run& run) {
  return IsImported(run) ? "" : run.summary().engine();
}

void Warn(const proto::Run& first, const proto::Run& second,
          std::vector<std::string>& warnings) {
  for (const auto& [what, describe] :
       {std::pair("models", &ModelOf), std::pair("checkpoints", &WeightsOf),
        std::pair("inputs", &InputsOf), std::pair("fetches", &FetchesOf),
        std::pair("machines", &MachineOf), std::pair("engines", &EngineOf)}) {
    const std::string a = describe(first);
    const std::string b = describe(second);
    if (!a.empty() && !b.empty() && a != b)
      warnings.push_back(
          absl::StrCat("The ", what, " differ: ", a, " against ", b, "."));
  }
  if (IsImported(first) || IsImported(second)) {
    warnings.emplace_back(
        "An imported trace does not record its model, inputs, machine or "
        "settings, so any of them may differ.");
  } else if (ModelOf(first).empty() || ModelOf(second).empty()) {
    warnings.emplace_back(
        "A TensorFlow client's graph has no file, so the models may differ.");
  }
}

void ComparePeaks(ComparedRun first, ComparedRun second,
                  Comparison& comparison) {
  const AllocatorUse a = FullestAllocator(first.run, first.activity);
  const AllocatorUse b = FullestAllocator(second.run, second.activity);
  comparison.first_peak_bytes = a.peak.bytes;
  comparison.second_peak_bytes = b.peak.bytes;
  if (comparison.PeakChange() && a.name != b.name) {
    comparison.warnings.push_back(
        absl::StrCat("The peaks are in different memories: ", a.name,
                     " against ", b.name, "."));
  }
}

}  // namespace

GateResult Comparison::Gate(double percent) const {
  return mixes_traced_times ? GateResult::kCannotTell
                            : step.Gate(percent / 100);
}

std::string Comparison::GateReason(double percent) const {
  const std::string change =
      absl::StrCat("the step time changed by ", step.ToString());
  if (Gate(percent) == GateResult::kOverLimit)
    return absl::StrCat(change, ", which is more than ", percent, "%");
  const std::string doubt = absl::StrCat("cannot tell whether the limit of ",
                                         percent, "% is passed: ");
  if (step.first_ms == 0 || step.second_ms == 0) {
    return absl::StrCat(doubt, "run ",
                        (step.first_ms == 0 ? first : second).run_id(),
                        " timed no step; make it with `stepscope profile`");
  }
  return absl::StrCat(
      doubt, change,
      rounds > 0 ? "; raise --budget, or use a quieter machine"
                 : "; profile both models so that they can be repeated, and "
                   "keep their files");
}

std::optional<double> Comparison::PeakChange() const {
  if (first_peak_bytes == 0 || second_peak_bytes == 0) return std::nullopt;
  return static_cast<double>(second_peak_bytes) / first_peak_bytes - 1;
}

GateResult Comparison::MemoryGate(double percent) const {
  const std::optional<double> change = PeakChange();
  if (!change) return GateResult::kCannotTell;
  return *change > percent / 100 ? GateResult::kOverLimit
                                 : GateResult::kWithinLimit;
}

std::string Comparison::MemoryGateReason(double percent) const {
  if (const std::optional<double> change = PeakChange()) {
    return absl::StrCat("the peak memory changed by ", FormatChange(*change),
                        ", which is more than ", percent, "%");
  }
  return absl::StrCat("cannot tell whether the peak memory grew: run ",
                      (first_peak_bytes == 0 ? first : second).run_id(),
                      " has no trace with the sizes of its tensors");
}

std::string Comparison::OutputsText() const {
  if (!outputs) return "";
  if (outputs->verdict() == proto::OutputAgreement::DIFFER)
    return absl::StrCat("The outputs differ: ", outputs->reason(), ".");
  if (outputs->verdict() != proto::OutputAgreement::AGREE)
    return absl::StrCat("The outputs cannot be compared: ", outputs->reason(),
                        ".");
  return outputs->difference() == 0
             ? "The outputs are equal."
             : absl::StrFormat(
                   "The outputs agree, to %.2g of their largest value.",
                   outputs->difference());
}

std::string Comparison::Headline() const {
  const StepVerdict verdict = step.verdict();
  if (verdict == StepVerdict::kFaster || verdict == StepVerdict::kSlower) {
    return absl::StrCat("Run ", second.run_id(), " is ", VerdictName(verdict),
                        " than run ", first.run_id());
  }
  return absl::StrCat(verdict == StepVerdict::kNoDifference
                          ? "No measurable difference between"
                          : "Too few steps for a verdict on",
                      " runs ", first.run_id(), " and ", second.run_id());
}

std::string Comparison::Basis() const {
  if (rounds == 0) {
    return step.has_interval
               ? "The runs were made at different times, so the interval "
                 "allows for the machine's drift and for cores that others "
                 "took."
               : "An interval needs at least 4 steps of each run.";
  }
  return absl::StrCat("A 99% interval from ", rounds, " interleaved rounds",
                      first_timed_run == first.run_id()
                          ? ""
                          : absl::StrCat(", stored as runs ", first_timed_run,
                                         " and ", second_timed_run),
                      ".");
}

Comparison CompareRuns(ComparedRun first, ComparedRun second,
                       const History& history) {
  Comparison comparison{.first = first.run.summary(),
                        .second = second.run.summary(),
                        .is_repeatable = CheckRepeatable(first.run).ok() &&
                                         CheckRepeatable(second.run).ok()};
  Warn(first.run, second.run, comparison.warnings);
  ComparePeaks(first, second, comparison);
  if (!IsImported(first.run) && !IsImported(second.run)) {
    const auto back = ChangesBetween(second.run.options(), first.run.options());
    const auto forth =
        ChangesBetween(first.run.options(), second.run.options());
    for (size_t i = 0; i < forth.size(); ++i)
      comparison.settings.push_back(
          {forth[i].path, back[i].value, forth[i].value});
  }

  const std::optional<RunPair> interleaved =
      FindInterleaved(comparison.first, comparison.second, history);
  const auto [a, b] =
      interleaved.value_or(RunPair(&comparison.first, &comparison.second));
  comparison.first_timed_run = a->run_id();
  comparison.second_timed_run = b->run_id();
  if (interleaved) {
    comparison.rounds = a->interleaving().round_ms_size();
    comparison.step = CompareRounds(a->interleaving().round_ms(),
                                    b->interleaving().round_ms());
    if (a->interleaving().has_outputs())
      comparison.outputs = a->interleaving().outputs();
    const Difference& step = comparison.step;
    if (step.change * (step.second_ms - step.first_ms) < 0) {
      comparison.warnings.emplace_back(
          "The two medians point the other way from the change. The change "
          "compares the runs within each round, so a drift in the machine's "
          "speed does not move it, but may move the medians.");
    }
  } else {
    comparison.step = CompareSteps(first.run, second.run, comparison);
  }

  if (!first.activity.steps.empty() && !second.activity.steps.empty())
    comparison.changes = CompareNodes(BuildOpTable(first.activity),
                                      BuildOpTable(second.activity));
  return comparison;
}

absl::Status CheckRepeatable(const proto::Run& run) {
  // A file from someone else must not choose a server for the daemon to call.
  if (run.summary().is_restored() && !IsImported(run) &&
      run.summary().engine() != "stepscope") {
    return FailedPrecondition(
        "run ", run.summary().run_id(),
        " cannot be repeated, because it was imported and "
        "ran on a server");
  }
  if (!IsImported(run) && !ModelOf(run).empty()) return absl::OkStatus();
  return FailedPrecondition("run ", run.summary().run_id(),
                            " cannot be repeated, because it ",
                            IsImported(run) ? "is an imported trace"
                                            : "came from a TensorFlow client",
                            " and has no model file");
}

}  // namespace stepscope
