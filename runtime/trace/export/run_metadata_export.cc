#include "runtime/trace/export/run_metadata_export.h"

#include <algorithm>
#include <limits>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "google/protobuf/unknown_field_set.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/trace/compression.h"
#include "runtime/trace/export/export_size.h"
#include "runtime/trace/input_name.h"
#include "runtime/trace/spans.h"
#include "runtime/trace/traced_tensor.h"

namespace stepscope {
namespace {

namespace tf = ::tensorflow;

constexpr int64_t kNanosPerMicro = 1000;

void SetTimes(const TraceSpan& span, tf::NodeExecStats& stats) {
  const int64_t start = span.start_unix_ns;
  const int64_t scheduled = start - span.queued_ns;
  stats.set_scheduled_nanos(scheduled);
  stats.set_all_start_nanos(start);
  stats.set_op_end_rel_nanos(span.duration_ns);
  stats.set_all_end_rel_nanos(span.duration_ns);
  // Rounding both ends, not the duration, keeps a thread's nodes from
  // overlapping.
  const int64_t micros =
      (start + span.duration_ns) / kNanosPerMicro - start / kNanosPerMicro;
  stats.set_scheduled_micros(scheduled / kNanosPerMicro);
  stats.set_all_start_micros(start / kNanosPerMicro);
  stats.set_op_end_rel_micros(micros);
  stats.set_all_end_rel_micros(micros);
}

std::string_view CopyLabel(proto::SpanKind kind) {
  if (kind == proto::SPAN_COPY_TO_GPU) return "MemcpyH2D";
  return kind == proto::SPAN_COPY_FROM_GPU ? "MemcpyD2H" : "MemcpyD2D";
}

// Puts the devices' threads first, with "CPU:2" before "CPU:10", and then the
// streams by name.
class ListedName {
 public:
  ListedName(std::string_view device, std::string_view stream)
      : is_stream_(!stream.empty()),
        name_(absl::StrCat(device, is_stream_ ? "/" : "", stream)) {}

  const std::string& name() const { return name_; }
  bool operator<(const ListedName& other) const { return Key() < other.Key(); }

 private:
  std::tuple<bool, std::string_view, size_t, std::string_view> Key() const {
    const std::string_view name = name_;
    return {is_stream_, is_stream_ ? name : name.substr(0, name.rfind(':')),
            name.size(), name};
  }

  bool is_stream_;
  std::string name_;
};

class StepStatsWriter {
 public:
  StepStatsWriter(const proto::Trace& trace, const proto::TraceStep& step)
      : trace_(trace),
        step_(step),
        graph_(trace.graphs(step.graph())),
        labels_(graph_.nodes_size()),
        entries_(CountSpans(step)) {}

  void Write(tf::StepStats& stats) {
    std::vector<tf::DeviceStepStats*> of_lane(trace_.lanes_size());
    for (const int row : RowsByStart()) {
      const TraceSpan span = SpanAt(step_, row);
      const proto::TraceLane& lane = trace_.lanes(span.lane);
      tf::DeviceStepStats*& device = of_lane[span.lane];
      if (device == nullptr) {
        device = &devices_[{lane.device(), lane.stream()}];
        if (!lane.thread_name().empty())
          (*device->mutable_thread_names())[lane.thread_id()] =
              lane.thread_name();
      }
      tf::NodeExecStats& entry = *device->add_node_stats();
      entries_[row] = &entry;
      SetTimes(span, entry);
      if (lane.stream().empty()) {
        DescribeCall(span, entry);
      } else {
        DescribeGpuWork(span, entry);
      }
    }
    AddAllocations();
    for (auto& [listed, device] : devices_) {
      device.set_device(listed.name());
      *stats.add_dev_stats() = std::move(device);
    }
  }

 private:
  std::vector<int> RowsByStart() const {
    std::vector<int> rows;
    for (int row = 0; row < CountSpans(step_); ++row) {
      if (IsOfGraph(SpanAt(step_, row).kind)) rows.push_back(row);
    }
    std::ranges::stable_sort(rows, {},
                             [&](int row) { return step_.start_ns(row); });
    return rows;
  }

  const std::string& NameOf(int node) const {
    return trace_.names(graph_.nodes(node).name());
  }
  const std::string& OpOf(int node) const {
    return trace_.names(graph_.nodes(node).op());
  }

  // "name = Op(input, input)".
  const std::string& LabelOf(int index) {
    std::string& label = labels_[index];
    if (!label.empty()) return label;
    const proto::TraceNode& node = graph_.nodes(index);
    label = absl::StrCat(NameOf(index), " = ", OpOf(index), "(");
    for (int i = 0; i < node.input_nodes_size(); ++i)
      absl::StrAppend(
          &label, i > 0 ? ", " : "",
          InputName(NameOf(node.input_nodes(i)), node.input_ports(i)));
    return label += ')';
  }

  void DescribeCall(const TraceSpan& span, tf::NodeExecStats& entry) {
    entry.set_node_name(NameOf(span.node));
    entry.set_timeline_label(LabelOf(span.node));
    entry.set_thread_id(trace_.lanes(span.lane).thread_id());
    const proto::SpanDetail& detail = trace_.details(span.detail);
    for (int i = 0; i < detail.outputs_size(); ++i) {
      const proto::TracedTensor& tensor = detail.outputs(i);
      tf::NodeOutput& output = *entry.add_output();
      output.set_slot(tensor.port());
      tf::TensorDescription& description = *output.mutable_tensor_description();
      description.set_dtype(tensor.dtype());
      *description.mutable_shape() = ShapeOf(tensor);
      auto& allocation = *description.mutable_allocation_description();
      allocation.set_requested_bytes(tensor.bytes());
      allocation.set_allocator_name(tensor.allocator());
      if (span.first_address != kNoRow)
        allocation.set_ptr(step_.addresses(span.first_address + i));
    }
    if (!detail.has_memory()) return;
    tf::AllocatorMemoryUsed& memory = *entry.add_memory();
    memory.set_allocator_name(detail.memory().allocator());
    memory.set_total_bytes(detail.memory().total_bytes());
    memory.set_peak_bytes(detail.memory().peak_bytes());
    memory.set_live_bytes(detail.memory().live_bytes());
    if (const int64_t bytes = detail.memory().scratch_bytes(); bytes != 0)
      entry.mutable_memory_stats()->set_temp_memory_size(bytes);
    if (const int64_t bytes = detail.memory().persistent_bytes(); bytes != 0)
      entry.mutable_memory_stats()->set_persistent_memory_size(bytes);
  }

  void DescribeGpuWork(const TraceSpan& span, tf::NodeExecStats& entry) {
    const proto::SpanDetail& detail = trace_.details(span.detail);
    entry.set_node_name(absl::StrCat(NameOf(span.node), ":", OpOf(span.node)));
    if (detail.has_copied_bytes()) {
      entry.set_timeline_label(absl::StrCat(CopyLabel(span.kind), " ",
                                            detail.copied_bytes(), " bytes"));
    } else {
      entry.set_timeline_label(detail.kernel().empty() ? LabelOf(span.node)
                                                       : detail.kernel());
    }
    // An imported trace may have had nothing but these two lanes.
    const proto::TraceLane& lane = trace_.lanes(span.lane);
    if (lane.stream() == "stream:all" || lane.stream().starts_with("memcpy"))
      return;
    *devices_[{lane.device(), IsCopy(span.kind) ? "memcpy" : "stream:all"}]
         .add_node_stats() = entry;
  }

  void AddAllocations() {
    for (int row = 0; row < CountChanges(step_); ++row) {
      const CounterChange change = ChangeAt(step_, row);
      tf::NodeExecStats* entry =
          change.span == kNoRow ? nullptr : entries_[change.span];
      if (entry == nullptr || entry->memory().empty() ||
          entry->memory(0).allocator_name() != trace_.names(change.counter))
        continue;
      tf::AllocationRecord& record =
          *entry->mutable_memory(0)->add_allocation_records();
      record.set_alloc_micros(change.time_unix_ns / kNanosPerMicro);
      record.set_alloc_bytes(change.amount);
      // Its presence tells a client that sizes of 0 were measured.
      entry->mutable_memory_stats();
    }
  }

  const proto::Trace& trace_;
  const proto::TraceStep& step_;
  const proto::TraceGraph& graph_;
  // By node, and empty until needed.
  std::vector<std::string> labels_;
  // By row, and null for a span that is not listed.
  std::vector<tf::NodeExecStats*> entries_;
  std::map<ListedName, tf::DeviceStepStats> devices_;
};

// The original if the step kept it, and otherwise what `write` makes.
template <typename Part>
absl::Status AddPart(int field, const std::string* original,
                     void (*write)(const proto::Trace&, const proto::TraceStep&,
                                   Part&),
                     const proto::Trace& trace, const proto::TraceStep& step,
                     google::protobuf::UnknownFieldSet& fields) {
  std::string bytes;
  if (original != nullptr) {
    RETURN_IF_ERROR(Inflate(*original, std::numeric_limits<int>::max(), bytes));
  } else {
    Part part;
    write(trace, step, part);
    if (!part.SerializeToString(&bytes))
      return absl::ResourceExhaustedError("it would exceed 2 GiB");
  }
  if (!bytes.empty()) fields.AddLengthDelimited(field, std::move(bytes));
  return absl::OkStatus();
}

}  // namespace

void ExportStepStats(const proto::Trace& trace, const proto::TraceStep& step,
                     tf::StepStats& stats) {
  StepStatsWriter(trace, step).Write(stats);
}

void ExportCostGraph(const proto::Trace& trace, const proto::TraceStep& step,
                     tf::CostGraphDef& graph) {
  graph.Clear();
  const std::vector<int64_t> nanos = NodeNanos(trace, step);
  for (int id = 0; id < std::ssize(nanos); ++id) {
    const proto::TraceNode& node = trace.graphs(step.graph()).nodes(id);
    if (!node.has_costs()) continue;
    tf::CostGraphDef::Node& cost = *graph.add_node();
    cost.set_id(id);
    cost.set_name(trace.names(node.name()));
    cost.set_device(trace.names(node.device()));
    cost.set_compute_cost((nanos[id] + kNanosPerMicro / 2) / kNanosPerMicro);
    cost.set_compute_time(node.costs().ideal_compute_us());
    cost.set_memory_time(node.costs().ideal_memory_us());
    cost.set_temporary_memory_size(node.costs().scratch_bytes());
    cost.set_persistent_memory_size(node.costs().persistent_bytes());
    cost.set_is_final(node.costs().is_fetched());
    for (int i = 0; i < node.input_nodes_size(); ++i) {
      if (node.input_ports(i) == kControlPort) {
        cost.add_control_input(node.input_nodes(i));
        continue;
      }
      auto& input = *cost.add_input_info();
      input.set_preceding_node(node.input_nodes(i));
      input.set_preceding_port(node.input_ports(i));
    }
    for (const proto::TracedTensor& tensor : node.costs().outputs()) {
      auto& output = *cost.add_output_info();
      output.set_size(tensor.bytes());
      output.set_alias_input_port(
          tensor.has_aliased_input() ? tensor.aliased_input() : -1);
      output.set_dtype(tensor.dtype());
      *output.mutable_shape() = ShapeOf(tensor);
    }
  }
}

absl::StatusOr<std::string> SerializeRunMetadata(const proto::Trace& trace,
                                                 const proto::TraceStep& step) {
  if (!step.has_original_step_stats() &&
      EstimateStepStatsBytes(trace, step) > std::numeric_limits<int>::max())
    return absl::ResourceExhaustedError(
        "cannot make a step's RunMetadata: it would exceed 2 GiB");
  google::protobuf::UnknownFieldSet fields;
  absl::Status status = AddPart(
      tf::RunMetadata::kStepStatsFieldNumber,
      step.has_original_step_stats() ? &step.original_step_stats() : nullptr,
      ExportStepStats, trace, step, fields);
  status.Update(AddPart(
      tf::RunMetadata::kCostGraphFieldNumber,
      step.has_original_cost_graph() ? &step.original_cost_graph() : nullptr,
      ExportCostGraph, trace, step, fields));
  RETURN_IF_ERROR(WithContext(status, "cannot make a step's RunMetadata"));
  std::string bytes;
  std::ignore = fields.SerializeToString(&bytes);
  return bytes;
}

absl::Status MoveTraceToMetadata(proto::Run& run) {
  // Leaves room for the rest of a reply.
  constexpr size_t kMaxBytes = std::numeric_limits<int>::max() - (1 << 20);
  const std::unique_ptr<const proto::Trace> trace(run.release_trace());
  size_t bytes = run.ByteSizeLong();
  for (int i = 0; trace != nullptr && i < trace->steps_size(); ++i) {
    ASSIGN_OR_RETURN(std::string metadata,
                     SerializeRunMetadata(*trace, trace->steps(i)));
    bytes += metadata.size();
    if (bytes > kMaxBytes)
      return absl::ResourceExhaustedError(absl::StrCat(
          "with its traces as RunMetadata, run ", run.summary().run_id(),
          " exceeds the 2 GiB that one call can carry; set compact_trace"));
    run.mutable_traced_steps(i)->mutable_unknown_fields()->AddLengthDelimited(
        proto::TracedStep::kMetadataFieldNumber, std::move(metadata));
  }
  return absl::OkStatus();
}

}  // namespace stepscope
