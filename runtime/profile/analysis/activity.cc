#include "runtime/profile/analysis/activity.h"

#include <algorithm>
#include <numeric>
#include <queue>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/trace/device_label.h"
#include "runtime/trace/mapped_ahead.h"

namespace stepscope {
namespace {

// Keeps the sources of a loop with many values linear in the graph's size.
constexpr size_t kMaxIndirectSources = 64;

// Merges the nodes of the trace's graphs by name. What is said first of a node
// stands. Returns, for each node of each graph, its position in `nodes`.
std::vector<std::vector<int>> MergeNodes(const proto::Run& run,
                                         std::vector<ActiveNode>& nodes) {
  const proto::Trace& trace = run.trace();
  absl::flat_hash_map<std::string_view, int> by_name;
  std::vector<std::vector<int>> positions;
  for (const proto::TraceGraph& graph : trace.graphs()) {
    std::vector<int>& merged = positions.emplace_back();
    for (const proto::TraceNode& node : graph.nodes()) {
      const std::string_view name = trace.names(node.name());
      const std::string_view op = trace.names(node.op());
      const auto [known, is_new] =
          by_name.try_emplace(name, static_cast<int>(nodes.size()));
      if (is_new)
        nodes.push_back({.name = name,
                         .op = op.empty() ? "unknown" : op,
                         .device = trace.names(node.device())});
      merged.push_back(known->second);
    }
    for (int index = 0; index < graph.nodes_size(); ++index) {
      const proto::TraceNode& node = graph.nodes(index);
      ActiveNode& active = nodes[merged[index]];
      if (active.costs == nullptr && node.has_costs())
        active.costs = &node.costs();
      if (!active.inputs.empty()) continue;
      for (int i = 0; i < node.input_nodes_size(); ++i)
        active.inputs.push_back(
            {merged[node.input_nodes(i)], node.input_ports(i)});
    }
  }
  for (const proto::PlannedNode& planned : run.plan().nodes()) {
    if (const auto known = by_name.find(planned.name()); known != by_name.end())
      nodes[known->second].planned = &planned;
  }
  return positions;
}

// A plan lists producers first, so one pass sees through chains.
void FindSources(std::vector<ActiveNode>& nodes) {
  for (ActiveNode& node : nodes) {
    std::vector<NodeInput> sources;
    for (const NodeInput input : node.inputs) {
      const ActiveNode& producer = nodes[input.node];
      if (producer.ran || producer.sources.empty()) {
        sources.push_back(input);
        continue;
      }
      for (const NodeInput source : producer.sources)
        sources.push_back({source.node, input.port == NodeInput::kControl
                                            ? input.port
                                            : source.port});
    }
    std::ranges::sort(sources, std::greater<>());
    sources.erase(std::ranges::unique(sources).begin(), sources.end());
    if (!node.ran && sources.size() > kMaxIndirectSources)
      sources.resize(kMaxIndirectSources);
    std::ranges::reverse(sources);
    node.sources = std::move(sources);
  }
}

// Gives each call of one thread the first lane on which nothing else runs at
// its time, so that inner calls come below outer ones.
class ThreadLanes {
 public:
  // Calls come by their beginning.
  int Take(const Call& call) {
    // Most threads have no inner calls, and need no queues.
    if (call.begin_ns >= first_end_ns_) {
      first_end_ns_ = call.end_ns;
      return 0;
    }
    for (; !ends_.empty() && ends_.top().first <= call.begin_ns; ends_.pop())
      free_.push(ends_.top().second);
    if (free_.empty()) free_.push(count_++);
    const int lane = free_.top();
    free_.pop();
    ends_.emplace(call.end_ns, lane);
    return lane;
  }

  int count() const { return count_; }

 private:
  template <typename T>
  using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

  LeastFirst<std::pair<int64_t, int>> ends_;
  LeastFirst<int> free_;
  // The queues leave out the first lane.
  int64_t first_end_ns_ = 0;
  int count_ = 1;
};

// For each lane of the trace, its place in the order in which lanes are shown.
std::vector<int> RankLanes(const proto::Trace& trace) {
  std::vector<int> order(trace.lanes_size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int index) {
    const proto::TraceLane& lane = trace.lanes(index);
    return std::tuple(LaneOrder(lane.device(), lane.stream()),
                      std::string_view(lane.device()), lane.thread_id());
  });
  std::vector<int> ranks(order.size());
  for (int rank = 0; rank < std::ssize(order); ++rank)
    ranks[order[rank]] = rank;
  return ranks;
}

CallLane Describe(const proto::TraceLane& lane) {
  if (!lane.stream().empty()) return {lane.device(), lane.stream(), true};
  return {lane.device(), lane.thread_name().empty()
                             ? absl::StrCat("thread ", lane.thread_id())
                             : lane.thread_name()};
}

// Turns each call's `lane` from a position in the trace's lanes into a position
// in the step's. The calls are sorted.
void AddLanes(const proto::Trace& trace, const std::vector<int>& ranks,
              StepActivity& step) {
  struct UsedLane {
    int position = 0;
    ThreadLanes rows;
  };
  // A map from a position in the trace's lanes to one in `used`.
  std::vector<int> slots(ranks.size(), -1);
  std::vector<UsedLane> used;
  // Only the calls that lie below the first row of their thread.
  std::vector<std::pair<Call*, int>> inner;
  for (Call& call : step.calls) {
    int& slot = slots[call.lane];
    if (slot < 0) {
      slot = static_cast<int>(used.size());
      used.push_back({.position = call.lane});
    }
    if (const int row = used[slot].rows.Take(call); row > 0)
      inner.emplace_back(&call, row);
  }
  std::ranges::sort(used, {},
                    [&](const UsedLane& lane) { return ranks[lane.position]; });
  std::vector<int>& first_rows = slots;
  for (const UsedLane& lane : used) {
    first_rows[lane.position] = static_cast<int>(step.lanes.size());
    CallLane described = Describe(trace.lanes(lane.position));
    for (; described.depth < lane.rows.count(); ++described.depth)
      step.lanes.push_back(described);
  }
  for (Call& call : step.calls) call.lane = first_rows[call.lane];
  for (const auto [call, row] : inner) call->lane += row;
}

// The rows of the spans, by their beginning. A trace lists each thread's spans
// in order, so merging those runs is much faster than sorting.
std::vector<int> RowsInOrder(const proto::TraceStep& traced) {
  const int64_t* starts = traced.start_ns().data();
  std::vector<int> rows(CountSpans(traced));
  std::iota(rows.begin(), rows.end(), 0);
  std::vector<int> ends = {0};
  for (int row = 1; row <= std::ssize(rows); ++row) {
    if (row == std::ssize(rows) || starts[row] < starts[row - 1])
      ends.push_back(row);
  }
  const int runs = static_cast<int>(ends.size()) - 1;
  std::vector<int> merged(runs > 1 ? rows.size() : 0);
  for (int64_t width = 1; width < runs; width *= 2) {
    const auto at = [&](int64_t run) {
      return rows.begin() + ends[std::min<int64_t>(run, runs)];
    };
    for (int64_t run = 0; run < runs; run += 2 * width) {
      std::merge(at(run), at(run + width), at(run + width), at(run + 2 * width),
                 merged.begin() + ends[run],
                 [starts](int a, int b) { return starts[a] < starts[b]; });
    }
    rows.swap(merged);
  }
  return rows;
}

void AddCalls(const proto::Trace& trace, const proto::TraceStep& traced,
              const std::vector<int>& nodes, StepActivity& step) {
  [[maybe_unused]] const auto mapping =
      ReserveMappedAhead(step.calls, CountSpans(traced));
  std::vector<int> call_of_row(traced.launch().empty() ? 0 : CountSpans(traced),
                               kNoRow);
  for (const int row : RowsInOrder(traced)) {
    const TraceSpan span = SpanAt(traced, row);
    const Call call = {
        .begin_ns = span.start_unix_ns,
        .end_ns = span.start_unix_ns + span.duration_ns,
        .detail = &trace.details(span.detail),
        .addresses = span.first_address == kNoRow
                         ? nullptr
                         : traced.addresses().data() + span.first_address,
        .node = nodes[span.node],
        .lane = span.lane,
        .kind = span.kind,
        .is_resumed = span.is_resumed};
    if (span.kind == proto::SPAN_INTRA_OP) step.helpers.push_back(call);
    if (!IsOnTimeline(span.kind)) continue;
    const auto position = static_cast<int>(step.calls.size());
    step.calls.push_back(call);
    if (!call_of_row.empty()) call_of_row[row] = position;
    if (span.launch != kNoRow) step.launches.push_back({span.launch, position});
  }
  for (CallLaunch& each : step.launches) each.launch = call_of_row[each.launch];
  std::erase_if(step.launches,
                [](const CallLaunch& each) { return each.launch == kNoRow; });
}

// `nodes` gives the merged position of each node of the step's graph.
StepActivity ReadStep(const proto::Trace& trace, const proto::TraceStep& traced,
                      const std::vector<int>& nodes,
                      const std::vector<int>& lane_ranks) {
  StepActivity step;
  AddCalls(trace, traced, nodes, step);
  AddLanes(trace, lane_ranks, step);

  if (!step.calls.empty()) step.start_unix_ns = step.calls.front().begin_ns;
  if (traced.has_end_ns()) {
    const TimeRange range = RangeOf(traced);
    if (step.calls.empty() || range.begin_ns < step.start_unix_ns)
      step.start_unix_ns = range.begin_ns;
    step.range = {range.begin_ns - step.start_unix_ns,
                  range.end_ns - step.start_unix_ns};
    step.duration_ns = step.range.end_ns;
  }
  for (Call& call : step.calls) {
    call.begin_ns -= step.start_unix_ns;
    call.end_ns -= step.start_unix_ns;
    step.duration_ns = std::max(step.duration_ns, call.end_ns);
  }
  for (Call& helper : step.helpers) {
    helper.begin_ns = std::clamp<int64_t>(helper.begin_ns - step.start_unix_ns,
                                          0, step.duration_ns);
    helper.end_ns = std::clamp<int64_t>(helper.end_ns - step.start_unix_ns, 0,
                                        step.duration_ns);
  }
  if (!traced.has_end_ns()) step.range = {0, step.duration_ns};
  return step;
}

// `unowned` is the node for the changes that no span made.
void ReadMemoryChanges(const proto::Trace& trace,
                       const proto::TraceStep& traced,
                       const std::vector<int>& nodes, int unowned,
                       StepActivity& step) {
  for (int row = 0; row < CountChanges(traced); ++row) {
    const CounterChange change = ChangeAt(traced, row);
    step.memory_changes.push_back(
        {std::clamp<int64_t>(change.time_unix_ns - step.start_unix_ns, 0,
                             step.duration_ns),
         trace.names(change.counter), change.amount, change.address,
         change.span != kNoRow ? nodes[SpanAt(traced, change.span).node]
                               : unowned});
  }
}

void FindWhatRan(Activity& activity) {
  for (const StepActivity& step : activity.steps) {
    for (const Call& call : step.calls) {
      ActiveNode& node = activity.nodes[call.node];
      node.is_in_graph = node.ran |= IsOfGraph(call.kind);
    }
  }
}

}  // namespace

int64_t Activity::CountCalls() const {
  int64_t calls = 0;
  for (const StepActivity& step : steps)
    calls += std::ranges::count_if(step.calls, [](const Call& call) {
      return !call.is_uncounted() && !call.is_resumed;
    });
  return calls;
}

Activity ReadActivity(const proto::Run& run) {
  Activity activity;
  const proto::Trace& trace = run.trace();
  const std::vector<std::vector<int>> positions =
      MergeNodes(run, activity.nodes);
  const std::vector<int> lane_ranks = RankLanes(trace);
  const int unowned = static_cast<int>(activity.nodes.size());
  for (const proto::TraceStep& traced : trace.steps()) {
    const std::vector<int>& nodes = positions[traced.graph()];
    StepActivity& step =
        activity.steps.emplace_back(ReadStep(trace, traced, nodes, lane_ranks));
    if (traced.change_address().empty()) continue;
    activity.nodes.resize(
        unowned + 1,
        {.name = "(earlier, or outside of any op)", .is_in_graph = false});
    ReadMemoryChanges(trace, traced, nodes, unowned, step);
  }
  FindWhatRan(activity);
  activity.steps.resize(run.traced_steps_size());
  FindSources(activity.nodes);
  return activity;
}

int MedianTracedStep(const proto::Run& run) {
  std::vector<int> order(run.traced_steps_size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](int step) { return run.traced_steps(step).step_ms(); });
  return order[(order.size() - 1) / 2];
}

}  // namespace stepscope
