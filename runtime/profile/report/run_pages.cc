#include "runtime/profile/report/run_pages.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "runtime/profile/advice/advice.h"
#include "runtime/profile/analysis/breakdown.h"
#include "runtime/profile/analysis/op_table.h"
#include "runtime/profile/analysis/step_times.h"
#include "runtime/profile/report/html_page.h"
#include "runtime/profile/report/labels.h"
#include "runtime/profile/report/units.h"

namespace stepscope {
namespace {

using Row = HtmlPage::Row;

constexpr size_t kMostRows = 15;

template <typename Item>
absl::Span<const Item> Top(const std::vector<Item>& items) {
  return absl::MakeConstSpan(items).subspan(0, kMostRows);
}

std::string TitleOf(const proto::RunSummary& run) {
  return absl::StrCat("Run ", run.run_id(), ": ", run.model_name(),
                      run.name().empty() ? "" : " \"" + run.name() + "\"");
}

// The untraced steps, or else the traced ones.
HtmlPage::Series StepsOf(const proto::Run& run) {
  std::vector<double> times(run.step_ms().begin(), run.step_ms().end());
  const bool is_traced = times.empty();
  for (int i = 0; is_traced && i < run.traced_steps_size(); ++i)
    times.push_back(run.traced_steps(i).step_ms());
  return {absl::StrCat(
              "Run ", run.summary().run_id(), ": ", times.size(),
              is_traced ? " traced" : " untraced",
              times.size() == 1 ? " step of " : " steps, with a median of ",
              FormatMillis(Median(times))),
          times};
}

// The bar is as long, beside its row, as the step is beside `longest_ms`.
void AddBreakdown(const proto::Run& run, const Breakdown& breakdown,
                  double longest_ms, HtmlPage& page) {
  std::vector<HtmlPage::Part> parts;
  parts.reserve(kStepParts.size());
  for (const StepPartName& name : kStepParts) {
    parts.push_back(
        {absl::StrCat(name.title, " ", FormatMillis(breakdown.ms(name.part)),
                      " (", FormatShare(breakdown.share(name.part)), ")"),
         breakdown.ms(name.part) / longest_ms});
  }
  page.AddStack(absl::StrCat("Run ", run.summary().run_id(), " takes ",
                             FormatMillis(breakdown.step_ms), " in ",
                             breakdown.Basis(), "."),
                parts);
  page.AddRemark(breakdown.TracingText());
}

void AddAdvice(const Advice& advice, HtmlPage& page) {
  page.AddHeading("Advice");
  page.AddParagraph(advice.summary);
  for (const Finding& finding : advice.findings) {
    std::vector<std::string> lines = {finding.evidence, finding.remedy};
    for (const OptionChange& change : finding.changes)
      lines.push_back("Change to test: " + change.ToString());
    const std::string stake = finding.StakeText();
    page.AddCard(stake.empty() ? finding.title
                               : absl::StrCat(finding.title, " (", stake, ")"),
                 lines);
  }
}

void AddOps(const OpTable& table, HtmlPage& page) {
  if (table.nodes.empty()) return;
  page.AddHeading("Top ops");
  page.AddRemark(
      "Each time is a node's total in a step, as the median of the "
      "traced steps.");
  std::vector<Row> rows = {{{"Op", "Nodes", "Time", "Share"}}};
  for (const OpRow& op : Top(table.ops))
    rows.push_back({{op.op, absl::StrCat(op.nodes), FormatMicros(op.time_us),
                     FormatShare(op.share)},
                    {op.share / table.ops[0].share}});
  page.AddTable("<>>>", rows);
  page.AddHeading("Top nodes");
  rows = {{{"Node", "Op", "Device", "Time", "Share"}}};
  for (const NodeRow& node : Top(table.nodes))
    rows.push_back({{ShortName(node.name), node.op, DeviceLabel(node.device),
                     FormatMicros(node.time_us), FormatShare(node.share)},
                    {node.share / table.nodes[0].share}});
  page.AddTable("<<<>>", rows);
}

void AddFacts(const proto::Run& run, HtmlPage& page) {
  std::vector<Row> rows = {{{"Engine", run.summary().engine()}}};
  if (const proto::Machine& machine = run.machine(); machine.cores() > 0)
    rows.push_back({{"Machine", absl::StrCat(machine.cpu_model(), ", ",
                                             machine.cores(), " cores")}});
  if (!run.machine().gpus().empty())
    rows.push_back({{"GPUs", absl::StrJoin(run.machine().gpus(), ", ")}});
  for (const proto::InputDescription& input : run.inputs()) {
    const proto::TensorSpec& tensor = input.tensor();
    rows.push_back(
        {{"Input", absl::StrCat(tensor.name(), " ",
                                TensorLabel(tensor.dtype(), tensor.shape()))}});
  }
  for (const std::string& setting : run.summary().settings())
    rows.push_back({{"Setting", setting}});
  for (const std::string& note : run.notes()) rows.push_back({{"Note", note}});
  page.AddHeading(absl::StrCat("About run ", run.summary().run_id()));
  for (const Row& row : rows) page.AddParagraph(absl::StrJoin(row.cells, ": "));
}

void AddChanges(std::string_view what, const std::vector<TimeChange>& changes,
                const Row& heads, HtmlPage& page) {
  if (changes.empty()) return;
  double most_us = 0;
  for (const TimeChange& change : Top(changes))
    most_us = std::max({most_us, change.first_us, change.second_us});
  std::vector<Row> rows = {heads};
  for (const TimeChange& change : Top(changes))
    rows.push_back({{ShortName(change.name), FormatMicros(change.first_us),
                     FormatMicros(change.second_us),
                     FormatMicrosChange(change.change_us())},
                    {change.first_us / most_us, change.second_us / most_us}});
  page.AddHeading(absl::StrCat("Top changes by ", what));
  page.AddRemark("These are medians of the traced steps.");
  page.AddTable("<>>>", rows);
}

void AddTotals(const Comparison& comparison, const Row& heads, HtmlPage& page) {
  const Difference& step = comparison.step;
  std::vector<Row> rows = {heads};
  if (step.first_ms > 0 && step.second_ms > 0)
    rows.push_back({{"Median step", FormatMillis(step.first_ms),
                     FormatMillis(step.second_ms), step.ToString()}});
  if (const std::optional<double> change = comparison.PeakChange())
    rows.push_back(
        {{"Peak memory", FormatBytes(comparison.first_peak_bytes),
          FormatBytes(comparison.second_peak_bytes), FormatChange(*change)}});
  for (const auto& [path, first, second] : comparison.settings)
    rows.push_back(
        {{path, first.value_or("unset"), second.value_or("unset"), ""}});
  page.AddTable("<>>>", rows);
}

}  // namespace

std::string RunPage(const proto::Run& run) {
  HtmlPage page(TitleOf(run.summary()));
  const Activity activity = ReadActivity(run);
  if (const std::optional<Breakdown> breakdown = BreakDown(run, activity)) {
    page.AddHeading("Where the step goes");
    AddBreakdown(run, *breakdown, breakdown->step_ms, page);
  }
  AddAdvice(Advise(run, activity), page);
  if (const HtmlPage::Series steps = StepsOf(run);
      !steps.milliseconds.empty()) {
    page.AddHeading("Step times in order");
    page.AddLines({steps});
  }
  AddOps(BuildOpTable(activity), page);
  AddFacts(run, page);
  return std::move(page).Finish();
}

std::string ComparisonPage(ComparedRun first, ComparedRun second,
                           const Comparison& comparison) {
  HtmlPage page(comparison.Headline());
  page.AddParagraph(TitleOf(comparison.first));
  page.AddParagraph(TitleOf(comparison.second));
  page.AddRemark(comparison.Basis());
  const Row heads = {{"", absl::StrCat("Run ", comparison.first.run_id()),
                      absl::StrCat("Run ", comparison.second.run_id()),
                      "Change"}};
  AddTotals(comparison, heads, page);
  page.AddParagraph(comparison.OutputsText());
  if (!comparison.warnings.empty())
    page.AddCard("Warnings", comparison.warnings);
  const std::optional<Breakdown> a = BreakDown(first.run, first.activity);
  const std::optional<Breakdown> b = BreakDown(second.run, second.activity);
  if (a && b) {
    page.AddHeading("Where the step goes");
    AddBreakdown(first.run, *a, std::max(a->step_ms, b->step_ms), page);
    AddBreakdown(second.run, *b, std::max(a->step_ms, b->step_ms), page);
  }
  page.AddHeading("Step times in order");
  page.AddLines({StepsOf(first.run), StepsOf(second.run)});
  AddChanges("op type", comparison.changes.ops, heads, page);
  AddChanges("node", comparison.changes.nodes, heads, page);
  AddFacts(first.run, page);
  AddFacts(second.run, page);
  return std::move(page).Finish();
}

}  // namespace stepscope
