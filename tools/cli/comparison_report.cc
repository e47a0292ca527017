#include "tools/cli/comparison_report.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "runtime/profile/report/labels.h"
#include "runtime/profile/report/units.h"
#include "tools/cli/printable.h"
#include "tools/cli/run_report.h"
#include "tools/cli/table.h"

namespace stepscope {
namespace {

std::string RunColumn(const proto::RunSummary& run) {
  return absl::StrCat("RUN ", run.run_id());
}

Table Totals(const Comparison& comparison) {
  Table table("<>><");
  table.AddRow({"", RunColumn(comparison.first), RunColumn(comparison.second),
                "CHANGE"});
  const Difference& step = comparison.step;
  if (step.first_ms > 0 && step.second_ms > 0) {
    table.AddRow({"Step time", FormatMillis(step.first_ms),
                  FormatMillis(step.second_ms), step.ToString()});
  }
  if (const std::optional<double> change = comparison.PeakChange()) {
    table.AddRow({"Peak memory", FormatBytes(comparison.first_peak_bytes),
                  FormatBytes(comparison.second_peak_bytes),
                  FormatChange(*change)});
  }
  return table;
}

std::string Changes(std::string_view what, const Comparison& comparison,
                    const std::vector<TimeChange>& changes, int top) {
  if (changes.empty()) return "";
  Table table(">>><<");
  table.AddRow({RunColumn(comparison.first), RunColumn(comparison.second),
                "CHANGE", "KERNELS", "NAME"});
  const size_t shown = RowsToShow(changes.size(), top);
  for (const TimeChange& change : absl::MakeConstSpan(changes).first(shown)) {
    table.AddRow({FormatMicros(change.first_us), FormatMicros(change.second_us),
                  FormatMicrosChange(change.change_us()), change.KernelsText(),
                  change.op.empty() ? ShortName(change.name)
                                    : absl::StrCat(ShortName(change.name), " (",
                                                   change.op, ")")});
  }
  return table.ToSection(
      TopTitle(absl::StrCat("changes by ", what), shown, changes.size()));
}

std::string Moves(const std::vector<MovedNode>& moved, int top) {
  Table table("<<<");
  const size_t shown = RowsToShow(moved.size(), top);
  for (const MovedNode& node : absl::MakeConstSpan(moved).first(shown)) {
    table.AddRow({absl::StrCat(node.first_device, " to ", node.second_device),
                  node.op, ShortName(node.name)});
  }
  return table.ToSection(absl::StrCat("Nodes that moved (", moved.size(), ")"));
}

}  // namespace

std::string ComparisonReport(const Comparison& comparison, int top) {
  Table settings("<<<");
  for (const auto& [path, first, second] : comparison.settings) {
    if (settings.empty())
      settings.AddRow(
          {"", RunColumn(comparison.first), RunColumn(comparison.second)});
    settings.AddRow({path, first.value_or("unset"), second.value_or("unset")});
  }
  Table warnings("<");
  for (const std::string& warning : comparison.warnings)
    warnings.AddRow({warning});
  const NodeChanges& changes = comparison.changes;
  const std::string outputs = comparison.OutputsText();
  return absl::StrCat(comparison.Headline(), ".\n", comparison.Basis(), "\n",
                      comparison.rounds == 0 && comparison.is_repeatable
                          ? "Add --rerun to time both again, interleaved.\n"
                          : "",
                      "\n", Totals(comparison).ToString(),
                      outputs.empty() ? "" : "\n" + Printable(outputs) + "\n",
                      warnings.ToSection("Warnings"),
                      settings.ToSection("Settings that differ"),
                      Changes("op type", comparison, changes.ops, top),
                      Changes("scope", comparison, changes.scopes, top),
                      Changes("node", comparison, changes.nodes, top),
                      Moves(changes.moved, top));
}

std::string SweepReport(const std::vector<BatchResult>& results) {
  Table table(">>>>>>");
  table.AddRow({"BATCH", "STEP", "P90", "EXAMPLES/S", "PEAK MEMORY", "RUN"});
  Table errors("<");
  for (const BatchResult& each : results) {
    const std::string batch = absl::StrCat(each.batch_size);
    if (!each.error.empty()) {
      table.AddRow({batch, "-", "-", "-", "too much", "-"});
      errors.AddRow({absl::StrCat("Batch ", batch, ": ", each.error)});
      continue;
    }
    table.AddRow({batch, FormatMillis(each.step_ms),
                  FormatMillis(each.p90_step_ms),
                  FormatCount(each.examples_per_second()),
                  each.peak_bytes > 0 ? FormatBytes(each.peak_bytes) : "-",
                  absl::StrCat(each.run_id)});
  }
  return absl::StrCat(
      table.ToString(),
      "\nSTEP is the median of the untraced steps, and the memory is that of a "
      "traced step's tensors. `stepscope show RUN` gives each run's report.\n",
      errors.ToSection("Errors"));
}

std::string PredictionReport(int64_t run_id,
                             const std::vector<Prediction>& predictions) {
  Table table(">><");
  table.AddRow({"PREDICTED", "CHANGE", "IF"});
  for (const Prediction& prediction : predictions) {
    std::vector<std::string> conditions;
    if (const int threads = prediction.scenario.inter_op_threads; threads > 0)
      conditions.push_back(absl::StrCat(
          threads, threads == 1 ? " inter-op thread" : " inter-op threads"));
    for (const auto& [name, factor] : prediction.scenario.speed_ups)
      conditions.push_back(absl::StrCat(name, " ", factor, " times as fast"));
    table.AddRow({FormatMillis(prediction.predicted_ms),
                  FormatChange(prediction.change()),
                  absl::StrJoin(conditions, ", ")});
  }
  return absl::StrCat("Run ", run_id, " took ",
                      FormatMillis(predictions.front().measured_ms),
                      " a step. These are predictions from its traces, not "
                      "measurements.\n\n",
                      table.ToString());
}

}  // namespace stepscope
