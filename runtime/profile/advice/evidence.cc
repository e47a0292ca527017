#include "runtime/profile/advice/evidence.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "runtime/profile/analysis/step_times.h"
#include "runtime/profile/report/units.h"

namespace stepscope {
namespace {

constexpr double kLeastShare = 0.05;
constexpr double kLeastStakeMicros = 20;

double MedianSpanMicros(const Activity& activity) {
  std::vector<double> spans;
  spans.reserve(activity.steps.size());
  for (const StepActivity& step : activity.steps)
    spans.push_back(static_cast<double>(step.duration_ns) / 1e3);
  return std::max(Median(spans), 1e-3);
}

}  // namespace

std::string NodeSet::Subject() const {
  return rows.size() == 1
             ? absl::StrCat("'", rows[0]->name, "' (", rows[0]->op, ")")
             : absl::StrCat(rows.size(), " nodes");
}

Evidence::Evidence(const proto::Run& run, const Activity& activity)
    : run(run),
      activity(activity),
      table(BuildOpTable(activity)),
      threads(ThreadsOf(run)),
      step(activity.steps[MedianTracedStep(run)]),
      span_us(MedianSpanMicros(activity)) {}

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
  finding.share = std::min(stake_us / span_us, 1.0);
  if (!(finding.share >= kLeastShare) || stake_us < kLeastStakeMicros) return;
  const double traced_ms = span_us / 1e3;
  finding.stake_ms =
      finding.share * (run.step_ms().empty()
                           ? traced_ms
                           : std::min(Median(run.step_ms()), traced_ms));
  for (const NodeRow* row :
       absl::MakeConstSpan(nodes.rows).subspan(0, kMaxNodesInFinding))
    finding.nodes.push_back(row->name);
  if (!is_ours()) finding.changes.clear();
  findings.push_back(std::move(finding));
}

}  // namespace stepscope
