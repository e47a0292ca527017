#include "gui/models/range_totals.h"

#include <algorithm>
#include <functional>

namespace stepscope::gui {
namespace {

std::vector<RangeTotals::Entry> Ranked(const std::vector<int64_t>& times) {
  std::vector<RangeTotals::Entry> entries;
  for (int i = 0; i < times.size(); ++i) {
    if (times[i] > 0) entries.push_back({i, times[i]});
  }
  std::ranges::stable_sort(entries, std::greater<>(),
                           &RangeTotals::Entry::time_ns);
  return entries;
}

}  // namespace

RangeTotals SumRange(const RunAnalysis& run, const Timeline& timeline,
                     int64_t begin_ns, int64_t end_ns) {
  RangeTotals totals;
  std::vector<int64_t> by_node(run.nodes.size());
  for (const Lane& lane : timeline.threads()) {
    for (const Span& span : lane.Between(begin_ns, end_ns)) {
      if (span.is_uncounted ||
          (span.end_ns == begin_ns && span.begin_ns < begin_ns))
        continue;
      ++totals.calls;
      by_node[span.node] +=
          std::min(span.end_ns, end_ns) - std::max(span.begin_ns, begin_ns);
    }
  }
  std::vector<int64_t> by_op_type(run.op_types.size());
  for (const int node : run.nodes_by_cost) {
    by_op_type[run.nodes[node].op_type] += by_node[node];
    totals.busy_ns += by_node[node];
  }
  totals.op_types = Ranked(by_op_type);
  totals.nodes = Ranked(by_node);
  return totals;
}

}  // namespace stepscope::gui
