#include "runtime/profile/advice/evidence.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "re2/re2.h"
#include "runtime/profile/analysis/step_times.h"
#include "runtime/profile/report/labels.h"
#include "runtime/profile/report/units.h"
#include "utf8_validity.h"

namespace stepscope {
namespace {

constexpr double kLeastShare = 0.05;
constexpr double kLeastStakeMicros = 20;
// Of the core time that the steps asked for.
constexpr double kBusyMachineShare = 0.1;
constexpr size_t kLongestName = 120;

double MedianSpanMicros(const Activity& activity) {
  std::vector<double> spans;
  spans.reserve(activity.steps.size());
  for (const StepActivity& step : activity.steps)
    spans.push_back(static_cast<double>(step.range.duration_ns()) / 1e3);
  return std::max(Median(spans), 1e-3);
}

}  // namespace

bool IsContractionName(std::string_view op) {
  static const LazyRE2 kNames = {
      "MatMul|Conv(2D|3D|2d)|^Conv$|Einsum|^dot|conv_general|convolution|"
      "^aten::(add|b|badd)?b?mm$"};
  return RE2::PartialMatch(op, *kNames);
}

std::string Quoted(std::string_view name, std::string_view op) {
  const std::string whole = ShortName(name);
  std::string_view shown = std::string_view(whole).substr(0, kLongestName);
  shown = shown.substr(0, utf8_range::SpanStructurallyValid(shown));
  return absl::StrCat(
      "'", shown, shown.size() < whole.size() ? "…'" : "'",
      op.empty() || op == name ? "" : absl::StrCat(" (", op, ")"));
}

std::vector<bool> Spread(
    const Activity& activity,
    absl::FunctionRef<bool(const ActiveNode&, const std::vector<bool>&)>
        marks) {
  std::vector<bool> marked(activity.nodes.size());
  for (size_t i = 0; i < marked.size(); ++i)
    marked[i] = marks(activity.nodes[i], marked);
  return marked;
}

std::string NodeSet::Subject() const {
  return rows.size() == 1 ? Quoted(rows[0]->name, rows[0]->op)
                          : absl::StrCat(rows.size(), " nodes");
}

Evidence::Evidence(const proto::Run& run, const Activity& activity)
    : run(run),
      activity(activity),
      table(BuildOpTable(activity)),
      threads(ThreadsOf(run)),
      step(activity.steps[MedianTracedStep(run)]),
      parts(activity, step),
      breakdown(BreakDown(run, activity).value_or(Breakdown())),
      span_us(MedianSpanMicros(activity)),
      uses_gpu(std::ranges::count(step.calls, proto::SPAN_GPU_KERNEL,
                                  &Call::kind) > 0) {}

bool Evidence::is_machine_busy() const {
  return run.lost_core_share() >= kBusyMachineShare;
}

NodeSet Evidence::NodesWhere(
    absl::FunctionRef<bool(const NodeRow&)> belongs) const {
  NodeSet nodes;
  for (const NodeRow& row : table.nodes) {
    if (!belongs(row)) continue;
    nodes.rows.push_back(&row);
    nodes.time_us += row.time_us;
  }
  return nodes;
}

std::string Evidence::OfStep(double time_us) const {
  return absl::StrCat(FormatMicros(time_us), " in a traced step of ",
                      FormatMicros(span_us));
}

void Evidence::Add(Finding finding, double stake_us, const NodeSet& nodes) {
  // What the trace measured cannot take longer without it.
  const double share = std::min(stake_us / span_us, 1.0);
  const size_t count = findings.size();
  if (stake_us >= kLeastStakeMicros) AddShare(std::move(finding), share, nodes);
  if (findings.size() > count)
    findings.back().stake_ms = share * std::min(real_step_us(), span_us) / 1e3;
}

void Evidence::AddShare(Finding finding, double share, const NodeSet& nodes) {
  finding.share = std::min(share, 1.0);
  finding.stake_ms = finding.share * real_step_us() / 1e3;
  if (!(finding.share >= kLeastShare) ||
      finding.share * std::max(real_step_us(), span_us) < kLeastStakeMicros)
    return;
  for (const NodeRow* row :
       absl::MakeConstSpan(nodes.rows).subspan(0, kMaxNodesInFinding))
    finding.nodes.push_back(row->name);
  if (!is_ours()) finding.changes.clear();
  findings.push_back(std::move(finding));
}

}  // namespace stepscope
