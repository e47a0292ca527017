#include "gui/models/timeline_builder.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "gui/models/text.h"
#include "runtime/profile/analysis/critical_path.h"
#include "runtime/trace/mapped_ahead.h"

namespace stepscope::gui {
namespace {

constexpr int kBusynessShares = 2048;

Span SpanOf(const Call& call, int index, TimeRange step) {
  return {
      .begin_ns = step.begin_ns + std::min(call.begin_ns, step.duration_ns()),
      .end_ns = step.begin_ns + std::min(call.end_ns, step.duration_ns()),
      .node = call.node,
      .is_uncounted = call.is_uncounted(),
      .call = index};
}

// Gives each span of an intra-op thread or an input stage the first lane of its
// name that is free at its time.
class ExtraLanes {
 public:
  // Spans come by their beginning.
  void Add(std::string_view name, const Span& span) {
    std::vector<std::vector<Span>>& rows = rows_[name];
    const auto free = std::ranges::find_if(rows, [&](const auto& row) {
      return row.back().end_ns <= span.begin_ns;
    });
    if (free != rows.end()) {
      free->push_back(span);
    } else if (rows.size() < kMaxRows) {
      rows.push_back({span});
    }
  }

  void MoveTo(const QString& heading, std::vector<Lane>& lanes) {
    for (auto& [name, rows] : rows_) {
      for (int depth = 0; depth < std::ssize(rows); ++depth) {
        for (Span& span : rows[depth])
          span.lane = static_cast<int>(lanes.size());
        lanes.emplace_back(heading, ToQt(name).section("::", -1),
                           std::move(rows[depth]), depth);
      }
    }
  }

 private:
  // The spans that find no lane are still on their threads' lanes.
  static constexpr size_t kMaxRows = 16;

  std::map<std::string_view, std::vector<std::vector<Span>>> rows_;
};

class Builder {
 public:
  Builder(const proto::Trace& trace, const Activity& activity,
          std::vector<StepAnalysis>& steps)
      : trace_(trace), activity_(activity), steps_(steps) {}

  Timeline Build() && {
    for (size_t i = 0; i < steps_.size(); ++i) {
      const int64_t begin_ns = timeline_.duration_ns;
      if (i < activity_.steps.size())
        timeline_.duration_ns +=
            std::min(activity_.steps[i].duration_ns, kLatestNanos - begin_ns);
      steps_[i].range = {begin_ns, timeline_.duration_ns};
      timeline_.steps.push_back(steps_[i].range);
    }
    MergeLanes();
    if (merged_.empty()) return std::move(timeline_);
    Reserve();
    for (size_t i = 0; i < activity_.steps.size(); ++i) AddStep(i);
    mappings_.clear();
    FinishLanes();
    FindTransfers();
    return std::move(timeline_);
  }

 private:
  // A thread or a stream at one depth, in any step.
  struct MergedLane {
    const CallLane* lane = nullptr;
    std::vector<Span> spans;
  };

  // Threads may share a name, so the first and the second of a name are told
  // apart within each step.
  void MergeLanes() {
    using Key = std::tuple<int, bool, int, int>;
    std::map<std::string_view, int> devices;
    std::map<std::tuple<int, std::string_view, int>, int> threads;
    std::map<Key, const CallLane*> lanes;
    std::vector<std::vector<Key>> keys;
    for (const StepActivity& step : activity_.steps) {
      std::map<std::pair<int, std::string_view>, int> namesakes;
      std::vector<Key>& own = keys.emplace_back();
      for (const CallLane& lane : step.lanes) {
        const int device =
            devices.try_emplace(lane.device, devices.size()).first->second;
        int& namesake = namesakes[{device, lane.name}];
        if (lane.depth == 0) ++namesake;
        const int thread =
            threads.try_emplace({device, lane.name, namesake}, threads.size())
                .first->second;
        lanes[own.emplace_back(device, lane.is_stream, thread, lane.depth)] =
            &lane;
      }
    }
    std::map<Key, int> positions;
    for (const auto& [key, lane] : lanes) {
      positions[key] = static_cast<int>(merged_.size());
      merged_.push_back({lane});
    }
    for (const std::vector<Key>& own : keys) {
      std::vector<int>& of_step = lane_of_.emplace_back();
      for (const Key& key : own) of_step.push_back(positions[key]);
    }
    timeline_.thread_count = static_cast<int>(merged_.size());
  }

  // Nothing may move the spans once there are pointers to them.
  void Reserve() {
    std::vector<size_t> counts(merged_.size());
    std::vector<int>& offsets = timeline_.node_offsets;
    offsets.assign(activity_.nodes.size() + 1, 0);
    for (size_t i = 0; i < activity_.steps.size(); ++i) {
      for (const Call& call : activity_.steps[i].calls) {
        ++counts[lane_of_[i][call.lane]];
        ++offsets[call.node + 1];
      }
    }
    for (size_t i = 0; i < merged_.size(); ++i)
      mappings_.push_back(ReserveMappedAhead(merged_[i].spans, counts[i]));
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    next_of_node_ = offsets;
    timeline_.by_node.resize(offsets.back());
    timeline_.busyness.resize(kBusynessShares);
  }

  void AddStep(size_t index) {
    const StepActivity& step = activity_.steps[index];
    StepAnalysis& analysis = steps_[index];
    analysis.busy_ns.resize(merged_.size());
    std::vector<const Span*> of_call;
    for (int i = 0; i < std::ssize(step.calls); ++i) {
      const Call& call = step.calls[i];
      const int lane = lane_of_[index][call.lane];
      Span& span =
          merged_[lane].spans.emplace_back(SpanOf(call, i, analysis.range));
      span.lane = lane + 1;
      timeline_.by_node[next_of_node_[call.node]++] = &span;
      analysis.busy_ns[lane] += span.duration_ns();
      if (!span.is_uncounted) AddBusyness(span);
      if (!step.launches.empty()) of_call.push_back(&span);
      if (call.kind == proto::SPAN_INPUT_STAGE)
        stages_.Add(activity_.nodes[call.node].name, span);
    }
    for (const auto [launch, work] : step.launches)
      timeline_.launches.push_back({of_call[launch], of_call[work]});
    for (const Call& helper : step.helpers) {
      Span span = SpanOf(helper, -1, analysis.range);
      span.is_uncounted = false;
      helpers_.Add(trace_.lanes(helper.lane).thread_name(), span);
    }
  }

  void AddBusyness(const Span& span) {
    const double scale =
        kBusynessShares / std::max<double>(timeline_.duration_ns, 1);
    const double begin = span.begin_ns * scale;
    const double end = span.end_ns * scale;
    for (int share = static_cast<int>(begin);
         share < end && share < kBusynessShares; ++share)
      timeline_.busyness[share] +=
          std::min<double>(end, share + 1) - std::max<double>(begin, share);
  }

  void FinishLanes() {
    std::vector<Lane>& lanes = timeline_.lanes;
    lanes.push_back(TimelineSummary().critical_path);
    for (auto& [lane, spans] : merged_) {
      lanes.emplace_back(ToQt(DeviceLabel(lane->device)), ToQt(lane->name),
                         std::move(spans), lane->depth);
    }
    helpers_.MoveTo("Intra-op threads", lanes);
    stages_.MoveTo("Input stages", lanes);
    const float most = std::max(std::ranges::max(timeline_.busyness), 1.0F);
    for (float& share : timeline_.busyness) share /= most;
  }

  void FindTransfers() {
    const auto threads = timeline_.threads();
    if (threads.front().device() == threads.back().device()) return;
    for (const Span* to : timeline_.by_node) {
      if (to->is_uncounted) continue;
      int previous = -1;
      for (const NodeInput source : activity_.nodes[to->node].sources) {
        if (std::exchange(previous, source.node) == source.node) continue;
        const Span* from = timeline_.LastSpanBy(source.node, to->begin_ns);
        if (from != nullptr &&
            timeline_.lanes[from->lane].device() !=
                timeline_.lanes[to->lane].device() &&
            timeline_.StepAt(from->begin_ns) == timeline_.StepAt(to->begin_ns))
          timeline_.transfers.push_back({from, to});
      }
    }
    std::ranges::sort(timeline_.transfers, {}, [](const SpanLink& transfer) {
      return transfer.to->begin_ns;
    });
  }

  const proto::Trace& trace_;
  const Activity& activity_;
  std::vector<StepAnalysis>& steps_;
  Timeline timeline_;
  std::vector<MergedLane> merged_;
  // For each lane of each step, its index in `merged_`.
  std::vector<std::vector<int>> lane_of_;
  std::vector<int> next_of_node_;
  std::vector<std::future<void>> mappings_;
  ExtraLanes helpers_;
  ExtraLanes stages_;
};

}  // namespace

Timeline BuildTimeline(const proto::Trace& trace, const Activity& activity,
                       std::vector<StepAnalysis>& steps) {
  return Builder(trace, activity, steps).Build();
}

TimelineSummary SummarizeTimeline(const Activity& activity,
                                  const std::vector<TimeRange>& steps) {
  TimelineSummary summary;
  summary.critical_path_ns.resize(steps.size());
  std::vector<Span> critical;
  for (size_t index = 0; index < activity.steps.size(); ++index) {
    const StepActivity& step = activity.steps[index];
    const int64_t begin_ns = steps[index].begin_ns;
    const CriticalPath path = FindCriticalPath(activity, step);
    if (index == 0) critical.reserve(path.calls.size());
    for (const int call : path.calls) {
      Span span = SpanOf(step.calls[call], call, steps[index]);
      // Spans can overlap because of rounded clocks, or because a kernel starts
      // during its launch. The spans of a lane must not, so they are trimmed.
      if (!critical.empty())
        span.begin_ns = std::max(span.begin_ns, critical.back().end_ns);
      span.end_ns = std::max(span.end_ns, span.begin_ns);
      summary.critical_path_ns[index] += span.duration_ns();
      critical.push_back(span);
    }
    // Only a damaged trace is too long for the axis.
    if (steps[index].duration_ns() < step.duration_ns) continue;
    DivideStep(
        step, CallParts(activity, step), [&](TimeRange range, StepPart part) {
          summary.parts.Add(
              {begin_ns + range.begin_ns, begin_ns + range.end_ns}, part);
        });
  }
  summary.critical_path = {summary.critical_path.device(),
                           summary.critical_path.thread(), std::move(critical)};
  return summary;
}

}  // namespace stepscope::gui
