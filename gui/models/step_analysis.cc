#include "gui/models/step_analysis.h"

#include <algorithm>
#include <future>
#include <numeric>
#include <utility>

#include "gui/models/text.h"
#include "runtime/profile/analysis/critical_path.h"
#include "runtime/profile/report/labels.h"

namespace stepscope::gui {
namespace {

Lane CriticalLane(const Activity& activity, const StepActivity& step) {
  const CriticalPath path = FindCriticalPath(activity, step);
  std::vector<Span> spans;
  spans.reserve(path.calls.size());
  for (const int index : path.calls) {
    const Call& call = step.calls[index];
    // Spans can overlap because of rounded clocks, or because a kernel starts
    // during its launch. The spans of a lane must not, so they are trimmed.
    const int64_t begin =
        std::max(call.begin_ns, spans.empty() ? 0 : spans.back().end_ns);
    spans.push_back({begin, std::max(call.end_ns, begin), call.node,
                     Timeline::kCriticalLane, call.is_uncounted()});
  }
  return {"Critical path", "longest chain", std::move(spans)};
}

void AddLanes(const Activity& activity, const StepActivity& step,
              Timeline& timeline) {
  std::vector<std::vector<Span>> rows(step.lanes.size());
  std::vector<size_t> counts(rows.size());
  for (const Call& call : step.calls) ++counts[call.lane];
  for (size_t i = 0; i < rows.size(); ++i) rows[i].reserve(counts[i]);
  for (const Call& call : step.calls) {
    rows[call.lane].push_back({call.begin_ns, call.end_ns, call.node,
                               call.lane + 1, call.is_uncounted()});
  }
  timeline.lanes.push_back(CriticalLane(activity, step));
  for (size_t i = 0; i < rows.size(); ++i) {
    timeline.lanes.emplace_back(ToQt(DeviceLabel(step.lanes[i].device)),
                                ToQt(step.lanes[i].name), std::move(rows[i]));
  }
}

void IndexByNode(const Activity& activity, const StepActivity& step,
                 Timeline& timeline) {
  std::vector<int>& offsets = timeline.node_offsets;
  offsets.assign(activity.nodes.size() + 1, 0);
  for (const Call& call : step.calls) ++offsets[call.node + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  std::vector<int> of_node = offsets;
  std::vector<int> of_lane(step.lanes.size());
  timeline.by_node.resize(step.calls.size());
  for (const Call& call : step.calls) {
    timeline.by_node[of_node[call.node]++] =
        &timeline.lanes[call.lane + 1].spans()[of_lane[call.lane]++];
  }
}

void FindTransfers(const Activity& activity, Timeline& timeline) {
  const auto threads = timeline.threads();
  if (threads.front().device() == threads.back().device()) return;
  for (const Span* to : timeline.by_node) {
    int previous = -1;
    for (const NodeInput source : activity.nodes[to->node].sources) {
      if (std::exchange(previous, source.node) == source.node) continue;
      const Span* from = timeline.LastSpanBy(source.node, to->begin_ns);
      if (from != nullptr && timeline.lanes[from->lane].device() !=
                                 timeline.lanes[to->lane].device())
        timeline.transfers.push_back({from, to});
    }
  }
  std::ranges::sort(timeline.transfers, {}, [](const Transfer& transfer) {
    return transfer.to->begin_ns;
  });
}

std::vector<MemoryCurve> MemoryCurves(const Activity& activity,
                                      const StepActivity& step) {
  std::vector<MemoryCurve> curves;
  for (AllocatorUse& use : TraceMemory(activity, step))
    curves.emplace_back(std::move(use));
  return curves;
}

}  // namespace

MemoryCurve::MemoryCurve(AllocatorUse use) : use_(std::move(use)) {
  std::vector<int64_t> bytes;
  bytes.reserve(use_.samples.size());
  for (const MemorySample& sample : use_.samples) bytes.push_back(sample.bytes);
  largest_ = RangeMax(std::move(bytes));
}

MemorySample MemoryCurve::MostBetween(double begin_ns, double end_ns) const {
  const auto count_until = [this](double time_ns) {
    const auto after =
        std::ranges::partition_point(use_.samples, [&](const MemorySample& s) {
          return static_cast<double>(s.time_ns) <= time_ns;
        });
    return static_cast<int>(after - use_.samples.begin());
  };
  const auto begin = static_cast<int64_t>(begin_ns);
  const int limit = count_until(end_ns);
  if (limit == 0) return {begin, 0};
  const MemorySample& most = use_.samples[largest_.Find(
      std::max(count_until(begin_ns) - 1, 0), limit)];
  return {std::max(most.time_ns, begin), most.bytes};
}

StepAnalysis AnalyseStep(const Activity& activity, const StepActivity& step) {
  StepAnalysis analysis;
  if (step.calls.empty()) return analysis;
  constexpr size_t kCallsWorthAThread = 10'000;
  auto memory =
      std::async(step.calls.size() > kCallsWorthAThread ? std::launch::async
                                                        : std::launch::deferred,
                 [&] { return MemoryCurves(activity, step); });
  analysis.timeline.duration_ns = step.duration_ns;
  AddLanes(activity, step, analysis.timeline);
  IndexByNode(activity, step, analysis.timeline);
  FindTransfers(activity, analysis.timeline);
  analysis.memory = memory.get();
  return analysis;
}

}  // namespace stepscope::gui
