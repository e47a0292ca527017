#include "runtime/profile/analysis/activity.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <queue>
#include <span>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/profile/packed_run.h"
#include "runtime/profile/report/labels.h"
#include "runtime/profile/stats_fields.h"

namespace stepscope {
namespace {

using tensorflow::DeviceStepStats;
using tensorflow::NodeExecStats;

// Keeps the sources of a loop with many values linear in the graph's size.
constexpr size_t kMaxIndirectSources = 64;

// TensorFlow's profiler repeats the executor's nodes under this name.
constexpr std::string_view kHostTracer = "/host:CPU";

// A label is "name = Op(input, input)", perhaps after a note on memory.
std::pair<std::string_view, std::string_view> OpAndInputs(
    std::string_view label) {
  constexpr std::string_view kEquals = " = ";
  const size_t equals = label.find(kEquals);
  if (equals == std::string_view::npos) return {"unknown", ""};
  label.remove_prefix(equals + kEquals.size());
  const std::string_view op = label.substr(0, label.find('('));
  label.remove_prefix(std::min(op.size() + 1, label.size()));
  return {op, label.substr(0, label.rfind(')'))};
}

// One device of one step.
struct DeviceCalls {
  int size() const {
    return packed != nullptr ? packed->size() : device->node_stats_size();
  }
  Call operator[](int index) const {
    if (packed != nullptr) return {.packed_stats = &(*packed)[index]};
    return {.stats = &device->node_stats(index)};
  }

  const DeviceStepStats* device;
  const PackedRun::NodeStats* packed;
};

// Drops the devices that repeat others, and sorts the rest.
void KeepDistinct(std::vector<DeviceCalls>& devices) {
  absl::flat_hash_set<std::string> with_streams;
  bool has_executor = false;
  for (const DeviceCalls& calls : devices) {
    const ListedDevice listed(calls.device->device());
    if (calls.size() == 0) continue;
    if (listed.stream.empty()) {
      has_executor |= listed.device != kHostTracer;
    } else if (!listed.is_summary()) {
      with_streams.insert(DeviceLabel(listed.device));
    }
  }
  std::erase_if(devices, [&](const DeviceCalls& calls) {
    const ListedDevice listed(calls.device->device());
    return listed.is_summary()
               ? with_streams.contains(DeviceLabel(listed.device))
               : has_executor && listed.device == kHostTracer;
  });
  std::ranges::stable_sort(devices, {}, [](const DeviceCalls& calls) {
    const ListedDevice listed(calls.device->device());
    return std::tuple(DeviceLabel(listed.device), listed.stream.size(),
                      listed.stream);
  });
}

// Gives each call of one thread a lane on which nothing else runs at its time.
class ThreadLanes {
 public:
  // Calls come by their beginning.
  int Take(const Call& call) {
    int lane = count_;
    if (!ends_.empty() && ends_.top().first <= call.begin_ns) {
      lane = ends_.top().second;
      ends_.pop();
    } else {
      ++count_;
    }
    ends_.emplace(call.end_ns, lane);
    return lane;
  }

  int count() const { return count_; }

 private:
  using LaneEnd = std::pair<int64_t, int>;

  std::priority_queue<LaneEnd, std::vector<LaneEnd>, std::greater<>> ends_;
  int count_ = 0;
};

// Turns each call's `lane` from a thread's number into that of its lane.
void AddLanes(std::span<Call> calls, const DeviceStepStats& device,
              std::vector<CallLane>& lanes) {
  if (!std::ranges::is_sorted(calls, {}, &Call::begin_ns))
    std::ranges::stable_sort(calls, {}, &Call::begin_ns);
  std::map<uint32_t, ThreadLanes> threads;
  std::vector<int> within_thread;
  within_thread.reserve(calls.size());
  for (const Call& call : calls)
    within_thread.push_back(threads[call.lane].Take(call));

  const ListedDevice listed(device.device());
  std::map<uint32_t, int> first_lanes;
  for (const auto& [id, thread] : threads) {
    first_lanes[id] = static_cast<int>(lanes.size());
    const auto named = device.thread_names().find(id);
    lanes.insert(
        lanes.end(), thread.count(),
        {listed.device, device.device(),
         !listed.stream.empty()                 ? std::string(listed.stream)
         : named != device.thread_names().end() ? named->second
                                                : absl::StrCat("thread ", id)});
  }
  for (size_t i = 0; i < calls.size(); ++i)
    calls[i].lane = first_lanes[calls[i].lane] + within_thread[i];
}

// `ends` has the end of each sorted stretch of `calls`.
void MergeStretches(std::vector<Call>& calls, const std::vector<size_t>& ends) {
  for (size_t width = 1; width < ends.size(); width *= 2) {
    for (size_t i = 0; i + width < ends.size(); i += 2 * width) {
      const auto at = [&](size_t stretches) {
        return calls.begin() +
               (stretches == 0 ? 0
                               : ends[std::min(stretches, ends.size()) - 1]);
      };
      std::ranges::inplace_merge(at(i), at(i + width), at(i + 2 * width), {},
                                 &Call::begin_ns);
    }
  }
}

class Reader {
 public:
  explicit Reader(const PackedRun* packed) : packed_(packed) {}

  bool is_damaged() const { return is_damaged_; }

  Activity Read(const proto::Run& run) {
    for (const proto::PlannedNode& planned : run.plan().nodes()) {
      const int node = Add(planned.name(), planned.op(), planned.device());
      activity_.nodes[node].planned = &planned;
      NameInputs(node, planned.inputs());
    }
    for (const proto::TracedStep& step : run.traced_steps())
      AddGraphs(step.metadata());
    for (int step = 0; step < run.traced_steps_size(); ++step)
      activity_.steps.push_back(ReadStep(DevicesOf(run, step)));
    ResolveInputs();
    FindSources();
    return std::move(activity_);
  }

 private:
  // What was said first of a node stands.
  int Add(std::string_view name, std::string_view op, std::string_view device) {
    const auto [known, is_new] =
        by_name_.try_emplace(name, static_cast<int>(activity_.nodes.size()));
    if (is_new) {
      activity_.nodes.push_back({.name = name, .op = op, .device = device});
      input_names_.emplace_back();
    }
    return known->second;
  }

  template <typename Names>
  void NameInputs(int node, const Names& names) {
    if (!input_names_[node].empty()) return;
    for (const std::string_view name : names)
      input_names_[node].push_back(SplitInputName(name));
  }

  void AddGraphs(const tensorflow::RunMetadata& metadata) {
    for (const tensorflow::GraphDef& graph : metadata.partition_graphs()) {
      for (const tensorflow::NodeDef& node : graph.node())
        NameInputs(Add(node.name(), node.op(), node.device()), node.input());
    }
    if (metadata.cost_graph().node().empty() || std::exchange(has_costs_, true))
      return;
    absl::flat_hash_map<int, std::string_view> names;
    for (const auto& costs : metadata.cost_graph().node())
      names[costs.id()] = costs.name();
    for (const auto& costs : metadata.cost_graph().node()) {
      const int node = Add(costs.name(), {}, costs.device());
      activity_.nodes[node].costs = &costs;
      if (!input_names_[node].empty()) continue;
      for (const auto& input : costs.input_info())
        input_names_[node].emplace_back(names[input.preceding_node()],
                                        input.preceding_port());
      for (const int control : costs.control_input())
        input_names_[node].emplace_back(names[control], NodeInput::kControl);
    }
  }

  int NodeOf(const NodeExecStats& stats, const ListedDevice& listed) {
    std::string_view name = stats.node_name();
    std::string_view op;
    if (const size_t colon = name.find(':');
        colon != std::string_view::npos && !listed.stream.empty()) {
      op = name.substr(colon + 1);
      op = op.substr(0, op.find_first_of(":#@"));
      name = name.substr(0, colon);
    }
    if (const auto known = by_name_.find(name); known != by_name_.end()) {
      ActiveNode& node = activity_.nodes[known->second];
      node.ran |= node.planned != nullptr;
      if (node.ran) return known->second;
    }
    if (&stats == &scratch_) {
      return NodeOf(*activity_.unpacked.emplace_back(
                        std::make_shared<const NodeExecStats>(stats)),
                    listed);
    }
    if (name == kArrival) op = kArrival;
    const int index = Add(name, op, listed.device);
    ActiveNode& node = activity_.nodes[index];
    node.ran = true;
    const auto [labelled_op, inputs] = OpAndInputs(stats.timeline_label());
    if (node.op.empty()) node.op = op.empty() ? labelled_op : op;
    NameInputs(index, absl::StrSplit(inputs, ", ", absl::SkipEmpty()));
    return index;
  }

  std::vector<DeviceCalls> DevicesOf(const proto::Run& run, int step) const {
    std::vector<DeviceCalls> devices;
    const auto& stats = run.traced_steps(step).metadata().step_stats();
    devices.reserve(stats.dev_stats_size());
    for (int i = 0; i < stats.dev_stats_size(); ++i) {
      devices.push_back(
          {&stats.dev_stats(i),
           packed_ != nullptr ? &packed_->NodeStatsOf(step, i) : nullptr});
    }
    KeepDistinct(devices);
    return devices;
  }

  // Its lane is its thread's number.
  void Fill(Call& call, const ListedDevice& listed) {
    if (call.stats == nullptr)
      is_damaged_ |= !scratch_.ParseFromString(*call.packed_stats);
    const NodeExecStats& stats = call.stats != nullptr ? *call.stats : scratch_;
    call.begin_ns = StartNanos(stats);
    call.end_ns = call.begin_ns + DurationNanos(stats);
    call.node = NodeOf(stats, listed);
    call.is_elsewhere = listed.stream.empty();
    call.lane = call.is_elsewhere ? static_cast<int>(stats.thread_id()) : 0;
    call.has_outputs = !stats.output().empty();
  }

  StepActivity ReadStep(const std::vector<DeviceCalls>& devices) {
    StepActivity step;
    size_t count = 0;
    for (const DeviceCalls& calls : devices) count += calls.size();
    step.calls.reserve(count);
    std::vector<size_t> ends;
    absl::flat_hash_set<int> on_streams;
    for (const DeviceCalls& calls : devices) {
      const ListedDevice listed(calls.device->device());
      for (int i = 0; i < calls.size(); ++i) {
        Call& call = step.calls.emplace_back(calls[i]);
        Fill(call, listed);
        if (!call.is_elsewhere) on_streams.insert(call.node);
      }
      AddLanes(std::span(step.calls).last(calls.size()), *calls.device,
               step.lanes);
      ends.push_back(step.calls.size());
    }
    MergeStretches(step.calls, ends);
    if (!step.calls.empty()) step.start_unix_ns = step.calls.front().begin_ns;
    for (Call& call : step.calls) {
      call.begin_ns -= step.start_unix_ns;
      call.end_ns -= step.start_unix_ns;
      call.is_elsewhere =
          call.is_elsewhere && (on_streams.contains(call.node) ||
                                activity_.nodes[call.node].op == kArrival);
      step.duration_ns = std::max(step.duration_ns, call.end_ns);
    }
    return step;
  }

  void ResolveInputs() {
    for (size_t i = 0; i < activity_.nodes.size(); ++i) {
      ActiveNode& node = activity_.nodes[i];
      if (node.op.empty()) node.op = "unknown";
      for (const auto& [name, port] : input_names_[i]) {
        auto found = by_name_.find(name);
        // TensorFlow calls the _Recv of a node "NODE/_12", and does not trace
        // it.
        if (found == by_name_.end())
          found = by_name_.find(name.substr(0, name.rfind("/_")));
        if (found != by_name_.end())
          node.inputs.push_back({found->second, port});
      }
    }
  }

  // A plan lists producers first, so one pass sees through chains.
  void FindSources() {
    for (ActiveNode& node : activity_.nodes) {
      std::vector<NodeInput> sources;
      for (const NodeInput input : node.inputs) {
        const ActiveNode& producer = activity_.nodes[input.node];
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

  const PackedRun* const packed_;
  NodeExecStats scratch_;
  bool is_damaged_ = false;
  Activity activity_;
  absl::flat_hash_map<std::string_view, int> by_name_;
  std::vector<std::vector<std::pair<std::string_view, int>>> input_names_;
  bool has_costs_ = false;
};

}  // namespace

std::pair<std::string_view, int> SplitInputName(std::string_view input) {
  if (input.starts_with('^')) return {input.substr(1), NodeInput::kControl};
  const size_t colon = input.rfind(':');
  int port = 0;
  if (colon == std::string_view::npos ||
      !absl::SimpleAtoi(input.substr(colon + 1), &port) || port < 0)
    return {input, 0};
  return {input.substr(0, colon), port};
}

int64_t Activity::CountCalls() const {
  int64_t calls = 0;
  for (const StepActivity& step : steps)
    calls += std::ranges::count(step.calls, false, &Call::is_elsewhere);
  return calls;
}

const NodeExecStats& Call::Stats(NodeExecStats& scratch) const {
  if (stats != nullptr) return *stats;
  // ReadActivity has seen that they parse.
  std::ignore = scratch.ParseFromString(*packed_stats);
  return scratch;
}

Activity ReadActivity(const proto::Run& run) {
  return Reader(nullptr).Read(run);
}

absl::StatusOr<Activity> ReadActivity(const PackedRun& run) {
  Reader reader(&run);
  Activity activity = reader.Read(run.outline());
  if (reader.is_damaged()) return DamagedRun();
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
