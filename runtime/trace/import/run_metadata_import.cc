#include "runtime/trace/import/run_metadata_import.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "proto/stepscope/run.pb.h"
#include "re2/re2.h"
#include "runtime/trace/compression.h"
#include "runtime/trace/device_label.h"
#include "runtime/trace/export/export_size.h"
#include "runtime/trace/export/run_metadata_export.h"
#include "runtime/trace/import/tensorflow_spans.h"
#include "runtime/trace/traced_tensor.h"

namespace stepscope {
namespace {

namespace tf = ::tensorflow;

constexpr std::string_view kLabelEquals = " = ";

// A label is "name = Op(input, input)", perhaps after a note on memory.
std::pair<std::string_view, std::string_view> OpAndInputs(
    std::string_view label) {
  const size_t equals = label.find(kLabelEquals);
  if (equals == std::string_view::npos) return {"unknown", ""};
  label.remove_prefix(equals + kLabelEquals.size());
  const std::string_view op = label.substr(0, label.find('('));
  label.remove_prefix(std::min(op.size() + 1, label.size()));
  return {op, label.substr(0, label.rfind(')'))};
}

// The devices that repeat no other, each device's threads before its streams.
std::vector<const tf::DeviceStepStats*> DistinctDevices(
    const tf::StepStats& stats) {
  absl::flat_hash_set<std::string_view> names;
  for (const tf::DeviceStepStats& device : stats.dev_stats()) {
    if (!device.node_stats().empty()) names.insert(device.device());
  }
  const absl::flat_hash_set<std::string_view> repeated = RepeatedDevices(names);
  std::vector<const tf::DeviceStepStats*> devices;
  for (const tf::DeviceStepStats& device : stats.dev_stats()) {
    if (!repeated.contains(device.device())) devices.push_back(&device);
  }
  std::ranges::stable_sort(devices, {}, [](const tf::DeviceStepStats* device) {
    const ListedDevice listed(device->device());
    return LaneOrder(listed.device, listed.stream);
  });
  return devices;
}

void ImportTensor(int port, const tf::TensorDescription& description,
                  proto::TracedTensor& tensor) {
  tensor.set_port(port);
  tensor.set_dtype(description.dtype());
  SetShape(description.shape(), tensor);
  tensor.set_bytes(description.allocation_description().requested_bytes());
  tensor.set_allocator(description.allocation_description().allocator_name());
}

void ImportCosts(const tf::CostGraphDef::Node& node, proto::NodeCosts& costs) {
  costs.Clear();
  costs.set_scratch_bytes(node.temporary_memory_size());
  costs.set_persistent_bytes(node.persistent_memory_size());
  costs.set_ideal_compute_us(node.compute_time());
  costs.set_ideal_memory_us(node.memory_time());
  costs.set_is_fetched(node.is_final());
  for (int port = 0; port < node.output_info_size(); ++port) {
    const auto& output = node.output_info(port);
    proto::TracedTensor& tensor = *costs.add_outputs();
    tensor.set_port(port);
    tensor.set_dtype(output.dtype());
    SetShape(output.shape(), tensor);
    tensor.set_bytes(output.size());
    if (output.alias_input_port() >= 0)
      tensor.set_aliased_input(static_cast<int>(output.alias_input_port()));
  }
}

class RunMetadataReader {
 public:
  RunMetadataReader(const proto::PlanReport& plan, proto::Trace& trace)
      : builder_(trace), plan_(plan), is_described_(plan.nodes_size(), true) {
    for (const proto::PlannedNode& node : plan.nodes())
      builder_.NameInputs(
          builder_.Append(node.name(), node.op(), node.device()),
          node.inputs());
  }

  void ReadGraphs(const tf::RunMetadata& metadata) {
    for (const tf::GraphDef& graph : metadata.partition_graphs()) {
      for (const tf::NodeDef& node : graph.node())
        builder_.NameInputs(
            builder_.FindOrAdd(node.name(), node.op(), node.device()),
            node.input());
    }
    if (!metadata.cost_graph().node().empty() &&
        !std::exchange(has_costs_, true))
      ReadCostGraph(metadata.cost_graph());
  }

  void ReadStep(const tf::StepStats& stats) {
    const std::vector<const tf::DeviceStepStats*> devices =
        DistinctDevices(stats);
    int spans = 0;
    for (const auto* device : devices) spans += device->node_stats_size();
    builder_.BeginStep(spans);
    addresses_.clear();
    for (const auto* device : devices) {
      const ListedDevice listed(device->device());
      for (const tf::NodeExecStats& entry : device->node_stats())
        ReadSpan(entry, *device, listed);
    }
    builder_.EndStep();
  }

  void Finish() { builder_.ResolveAndFinish(); }

 private:
  void ReadCostGraph(const tf::CostGraphDef& graph) {
    absl::flat_hash_map<int, std::string_view> names;
    for (const auto& costs : graph.node()) names[costs.id()] = costs.name();
    for (const auto& costs : graph.node()) {
      // Our own ids are positions in the plan, where names may repeat.
      const bool is_planned = costs.id() >= 0 &&
                              costs.id() < plan_.nodes_size() &&
                              plan_.nodes(costs.id()).name() == costs.name();
      const int node =
          is_planned ? costs.id()
                     : builder_.FindOrAdd(costs.name(), {}, costs.device());
      ImportCosts(costs,
                  *builder_.graph().mutable_nodes(node)->mutable_costs());
      if (builder_.HasInputs(node)) continue;
      for (const auto& input : costs.input_info())
        builder_.NameInput(node, names[input.preceding_node()],
                           input.preceding_port());
      for (const int control : costs.control_input())
        builder_.NameInput(node, names[control], kControlPort);
    }
  }

  // On a stream, an entry is named "NODE:OP".
  int NodeOf(const tf::NodeExecStats& entry, const ListedDevice& listed) {
    std::string_view name = entry.node_name();
    std::string_view op;
    if (const size_t colon = name.find(':');
        colon != std::string_view::npos && !listed.stream.empty()) {
      op = name.substr(colon + 1);
      op = op.substr(0, op.find_first_of(":#@"));
      name = name.substr(0, colon);
    }
    int node = builder_.Find(name);
    if (node != kNoRow && node < std::ssize(is_described_) &&
        is_described_[node])
      return node;
    const auto [labelled_op, inputs] = OpAndInputs(entry.timeline_label());
    if (KindOfSpan(listed, name) == proto::SPAN_TASK_WAIT) op = name;
    node =
        builder_.FindOrAdd(name, op.empty() ? labelled_op : op, listed.device);
    builder_.NameInputs(node, absl::StrSplit(inputs, ", ", absl::SkipEmpty()));
    is_described_.resize(builder_.graph().nodes_size());
    is_described_[node] = true;
    return node;
  }

  void ReadSpan(const tf::NodeExecStats& entry,
                const tf::DeviceStepStats& device, const ListedDevice& listed) {
    TraceSpan span = {
        .start_unix_ns = ChooseNanos(entry.all_start_nanos(),
                                     entry.all_start_micros(), kLatestNanos),
        .duration_ns = ChooseNanos(entry.all_end_rel_nanos(),
                                   entry.all_end_rel_micros(), kLongestNanos),
        .node = NodeOf(entry, listed)};
    // TensorFlow's own times of scheduling are on another clock.
    if (entry.scheduled_nanos() > 0 &&
        entry.scheduled_nanos() >= span.start_unix_ns - kLongestNanos)
      span.queued_ns = span.start_unix_ns - entry.scheduled_nanos();
    detail_.Clear();
    if (listed.stream.empty()) {
      const auto named = device.thread_names().find(entry.thread_id());
      span.lane = builder_.LaneOf(listed.device, "", entry.thread_id(),
                                  named != device.thread_names().end()
                                      ? std::string_view(named->second)
                                      : "");
      span.kind = KindOfSpan(
          listed,
          builder_.trace().names(builder_.graph().nodes(span.node).op()));
    } else {
      span.lane = builder_.LaneOf(listed.device, listed.stream);
      span.kind = KindOfSpan(listed, entry.node_name());
      ReadGpuLabel(entry.timeline_label());
    }
    span.first_address = ReadOutputs(entry);
    ReadMemory(entry);
    span.detail = builder_.DetailOf(detail_);
    ReadAllocations(entry, builder_.AddSpan(span));
  }

  void ReadGpuLabel(std::string_view label) {
    static const LazyRE2 kCopy = {R"(Memcpy\w+ (\d+) bytes)"};
    if (int64_t bytes = 0; RE2::FullMatch(label, *kCopy, &bytes)) {
      detail_.set_copied_bytes(bytes);
    } else if (label.find(kLabelEquals) == std::string_view::npos) {
      detail_.set_kernel(label);
    }
  }

  // Returns where their addresses are.
  int ReadOutputs(const tf::NodeExecStats& entry) {
    std::vector<uint64_t> addresses;
    for (const tf::NodeOutput& output : entry.output()) {
      const tf::TensorDescription& tensor = output.tensor_description();
      ImportTensor(output.slot(), tensor, *detail_.add_outputs());
      addresses.push_back(tensor.allocation_description().ptr());
    }
    const auto [known, is_new] = addresses_.try_emplace(std::move(addresses));
    if (is_new) known->second = builder_.AddAddresses(known->first);
    return known->second;
  }

  void ReadMemory(const tf::NodeExecStats& entry) {
    if (entry.memory().empty()) return;
    proto::SpanMemory& memory = *detail_.mutable_memory();
    memory.set_allocator(entry.memory(0).allocator_name());
    memory.set_total_bytes(entry.memory(0).total_bytes());
    memory.set_peak_bytes(entry.memory(0).peak_bytes());
    memory.set_live_bytes(entry.memory(0).live_bytes());
    memory.set_scratch_bytes(entry.memory_stats().temp_memory_size());
    memory.set_persistent_bytes(entry.memory_stats().persistent_memory_size());
  }

  void ReadAllocations(const tf::NodeExecStats& entry, int row) {
    for (const tf::AllocatorMemoryUsed& memory : entry.memory()) {
      for (const tf::AllocationRecord& record : memory.allocation_records())
        builder_.AddChange({ChooseNanos(0, record.alloc_micros(), kLatestNanos),
                            builder_.NameOf(memory.allocator_name()),
                            record.alloc_bytes(), row});
    }
  }

  NamedTraceBuilder builder_;
  const proto::PlanReport& plan_;
  // For each node, whether a label could tell nothing more of it.
  std::vector<bool> is_described_;
  bool has_costs_ = false;
  // The current step's lists of addresses, and where each begins.
  absl::flat_hash_map<std::vector<uint64_t>, int> addresses_;
  proto::SpanDetail detail_;
};

// With the entries of maps in order, so that equal messages give equal bytes.
std::string CanonicalBytes(const google::protobuf::Message& message) {
  std::string bytes;
  {
    google::protobuf::io::StringOutputStream sink(&bytes);
    google::protobuf::io::CodedOutputStream stream(&sink);
    stream.SetSerializationDeterministic(true);
    std::ignore = message.SerializeToCodedStream(&stream);
  }
  return bytes;
}

// TensorFlow records much that no analysis reads, such as allocation ids.
void KeepWhatTheColumnsLack(const tf::RunMetadata& original,
                            const proto::Trace& trace, proto::TraceStep& step) {
  // An export that is this much larger cannot equal the original, and is not
  // made, since it might not fit in memory.
  constexpr int64_t kMaxGrowth = 8;
  tf::RunMetadata exported;
  if (EstimateStepStatsBytes(trace, step) <=
      kMaxGrowth * static_cast<int64_t>(original.step_stats().ByteSizeLong()))
    ExportStepStats(trace, step, *exported.mutable_step_stats());
  ExportCostGraph(trace, step, *exported.mutable_cost_graph());
  if (const std::string bytes = CanonicalBytes(original.step_stats());
      bytes != CanonicalBytes(exported.step_stats()))
    step.set_original_step_stats(Deflate(bytes));
  if (const std::string bytes = CanonicalBytes(original.cost_graph());
      bytes != CanonicalBytes(exported.cost_graph()))
    step.set_original_cost_graph(Deflate(bytes));
}

}  // namespace

void ImportRunMetadata(absl::Span<const tf::RunMetadata* const> steps,
                       const proto::PlanReport& plan, proto::Trace& trace) {
  const int first = trace.steps_size();
  RunMetadataReader reader(plan, trace);
  for (const tf::RunMetadata* step : steps) reader.ReadGraphs(*step);
  for (const tf::RunMetadata* step : steps) reader.ReadStep(step->step_stats());
  reader.Finish();
  for (int i = 0; i < std::ssize(steps); ++i)
    KeepWhatTheColumnsLack(*steps[i], trace, *trace.mutable_steps(first + i));
}

void MoveMetadataToTrace(proto::Run& run) {
  if (run.has_trace() || run.traced_steps().empty()) return;
  std::vector<const tf::RunMetadata*> steps;
  steps.reserve(run.traced_steps_size());
  for (const proto::TracedStep& step : run.traced_steps())
    steps.push_back(&step.metadata());
  ImportRunMetadata(steps, run.plan(), *run.mutable_trace());
  for (proto::TracedStep& step : *run.mutable_traced_steps()) {
    step.mutable_metadata()->clear_step_stats();
    step.mutable_metadata()->clear_cost_graph();
  }
}

absl::Status AdoptTrace(proto::Run& run) {
  MoveMetadataToTrace(run);
  if (run.trace().steps_size() != run.traced_steps_size())
    return absl::DataLossError("its trace has the wrong number of steps");
  return CheckTrace(run.trace());
}

}  // namespace stepscope
