#include "runtime/executor/trace_export.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "proto/stepscope/plan.pb.h"
#include "proto/tensorflow/cost_graph.pb.h"
#include "proto/tensorflow/step_stats.pb.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {
namespace {

constexpr int64_t kNanosPerMicro = 1000;

}  // namespace

TraceExport::TraceExport(const Plan& plan, const Trace& trace,
                         absl::Span<const Device> devices)
    : plan_(plan),
      graph_(plan.graph()),
      trace_(trace),
      devices_(devices),
      executions_(graph_.size()),
      tensors_(plan.num_slots()) {
  for (NodeId id = 0; id < graph_.size(); ++id) {
    if (const Tensor* constant = graph_.ConstantOf({id, 0})) {
      const int32_t slot = plan.SlotOf({id, 0});
      tensors_[slot] = {slot, graph_.TypeOf({id, 0}), constant->bytes()};
    }
  }
  for (const TensorRecord& feed : trace.feeds) tensors_[feed.slot] = feed;
  for (int thread = 0; thread < std::ssize(trace.threads); ++thread) {
    for (const InstructionRecord& record : trace.threads[thread].instructions) {
      executions_[plan.instructions()[record.instruction].node] = {
          thread, record.start_nanos, record.end_nanos};
    }
    for (const TensorRecord& tensor : trace.threads[thread].tensors)
      tensors_[tensor.slot] = tensor;
  }
}

int TraceExport::AliasedInput(NodeId id, int port) const {
  const auto address =
      reinterpret_cast<uintptr_t>(TensorOf({id, port}).address);
  const std::vector<Endpoint>& inputs = graph_.nodes[id].inputs;
  const auto holds_it = [&](Endpoint input) {
    const TensorRecord& tensor = TensorOf(input);
    return address - reinterpret_cast<uintptr_t>(tensor.address) <
           static_cast<uintptr_t>(tensor.type.num_bytes());
  };
  // Trying the input of the same number first keeps IdentityN linear.
  if (port < std::ssize(inputs) && holds_it(inputs[port])) return port;
  const auto found = std::ranges::find_if(inputs, holds_it);
  return found != inputs.end() ? static_cast<int>(found - inputs.begin()) : -1;
}

int64_t TraceExport::ReadyNanos(NodeId id) const {
  int64_t ready = trace_.start_nanos;
  for (const Endpoint input : graph_.nodes[id].inputs)
    ready = std::max(ready, executions_[input.node].end_nanos);
  for (const NodeId control : graph_.nodes[id].control_inputs)
    ready = std::max(ready, executions_[control].end_nanos);
  return ready;
}

Cost TraceExport::CostOf(NodeId id) const {
  const StepNode& node = graph_.nodes[id];
  if (node.op == nullptr) return {};
  std::vector<TensorType> inputs;
  std::vector<TensorType> outputs;
  inputs.reserve(node.inputs.size());
  outputs.reserve(node.outputs.size());
  for (const Endpoint input : node.inputs)
    inputs.push_back(TensorOf(input).type);
  for (int port = 0; port < std::ssize(node.outputs); ++port)
    outputs.push_back(TensorOf({id, port}).type);
  return node.op->cost({node.attrs, inputs, outputs});
}

void TraceExport::ToNodeStats(NodeId id,
                              tensorflow::NodeExecStats& stats) const {
  const StepNode& node = graph_.nodes[id];
  const Execution& execution = executions_[id];
  stats.set_node_name(node.name);
  stats.set_timeline_label(
      absl::StrCat(node.name, " = ", node.shown_op, "(",
                   absl::StrJoin(graph_.InputNames(node), ", "), ")"));
  stats.set_thread_id(execution.thread);

  const int64_t scheduled = ReadyNanos(id) + trace_.unix_offset_nanos;
  const int64_t start = execution.start_nanos + trace_.unix_offset_nanos;
  const int64_t duration = execution.end_nanos - execution.start_nanos;
  stats.set_scheduled_nanos(scheduled);
  stats.set_all_start_nanos(start);
  stats.set_op_end_rel_nanos(duration);
  stats.set_all_end_rel_nanos(duration);
  // Rounding both ends, not the duration, keeps a thread's nodes from
  // overlapping.
  const int64_t micros =
      (start + duration) / kNanosPerMicro - start / kNanosPerMicro;
  stats.set_scheduled_micros(scheduled / kNanosPerMicro);
  stats.set_all_start_micros(start / kNanosPerMicro);
  stats.set_op_end_rel_micros(micros);
  stats.set_all_end_rel_micros(micros);

  const std::string_view allocator =
      devices_[node.placement.device].allocator->name();
  int64_t new_bytes = 0;
  for (int port = 0; port < std::ssize(node.outputs); ++port) {
    const TensorRecord& tensor = TensorOf({id, port});
    tensorflow::NodeOutput& output = *stats.add_output();
    output.set_slot(port);
    tensorflow::TensorDescription& description =
        *output.mutable_tensor_description();
    description.set_dtype(DTypeToProto(tensor.type.dtype));
    ShapeToProto(tensor.type.shape, *description.mutable_shape());
    tensorflow::AllocationDescription& allocation =
        *description.mutable_allocation_description();
    allocation.set_requested_bytes(tensor.type.num_bytes());
    allocation.set_allocator_name(allocator);
    allocation.set_ptr(reinterpret_cast<uintptr_t>(tensor.address));
    if (AliasedInput(id, port) < 0) new_bytes += tensor.type.num_bytes();
  }
  tensorflow::AllocatorMemoryUsed& memory = *stats.add_memory();
  memory.set_allocator_name(allocator);
  memory.set_total_bytes(new_bytes);
  memory.set_peak_bytes(new_bytes);
  memory.set_live_bytes(new_bytes);
}

void TraceExport::ToStepStats(tensorflow::StepStats& stats) const {
  std::vector<NodeId> order;
  order.reserve(plan_.instructions().size());
  for (const Instruction& instruction : plan_.instructions())
    order.push_back(instruction.node);
  std::ranges::stable_sort(order, {}, [&](NodeId id) {
    return std::pair(graph_.nodes[id].placement.device,
                     executions_[id].start_nanos);
  });

  tensorflow::DeviceStepStats* device_stats = nullptr;
  int device = -1;
  for (const NodeId id : order) {
    if (std::exchange(device, graph_.nodes[id].placement.device) !=
        graph_.nodes[id].placement.device) {
      device_stats = stats.add_dev_stats();
      device_stats->set_device(devices_[device].name);
    }
    ToNodeStats(id, *device_stats->add_node_stats());
    const int thread = executions_[id].thread;
    std::string& thread_name = (*device_stats->mutable_thread_names())[thread];
    if (thread_name.empty())
      thread_name = thread == 0 ? "caller" : absl::StrCat("inter-op-", thread);
  }
}

void TraceExport::ToCostGraph(tensorflow::CostGraphDef& graph) const {
  for (NodeId id = 0; id < graph_.size(); ++id) {
    const StepNode& node = graph_.nodes[id];
    tensorflow::CostGraphDef::Node& cost = *graph.add_node();
    cost.set_id(id);
    cost.set_name(node.name);
    cost.set_device(devices_[node.placement.device].name);
    cost.set_compute_cost((executions_[id].end_nanos -
                           executions_[id].start_nanos + kNanosPerMicro / 2) /
                          kNanosPerMicro);
    cost.set_persistent_memory_size(node.value.num_bytes());
    for (const auto [producer, port] : node.inputs) {
      auto& input = *cost.add_input_info();
      input.set_preceding_node(producer);
      input.set_preceding_port(port);
    }
    for (const NodeId control : node.control_inputs)
      cost.add_control_input(control);
    for (int port = 0; port < std::ssize(node.outputs); ++port) {
      const TensorType& type = TensorOf({id, port}).type;
      auto& output = *cost.add_output_info();
      output.set_size(type.num_bytes());
      output.set_alias_input_port(AliasedInput(id, port));
      output.set_dtype(DTypeToProto(type.dtype));
      ShapeToProto(type.shape, *output.mutable_shape());
    }
  }
  for (const Endpoint fetch : graph_.fetches)
    graph.mutable_node(fetch.node)->set_is_final(true);
}

void TraceExport::ToPlanReport(proto::PlanReport& report) const {
  for (NodeId id = 0; id < graph_.size(); ++id) {
    const StepNode& node = graph_.nodes[id];
    proto::PlannedNode& planned = *report.add_nodes();
    planned.set_name(node.name);
    planned.set_op(node.shown_op);
    planned.set_device(devices_[node.placement.device].name);
    planned.set_placement_reason(node.placement.reason);
    planned.set_placed_softly(node.placement.soft);
    for (const std::string& input : graph_.InputNames(node))
      planned.add_inputs(input);
    for (const std::string& fused : node.fused_nodes)
      planned.add_fused_nodes(fused);
    for (const std::string& note : node.notes) planned.add_notes(note);
    const Cost cost = CostOf(id);
    planned.set_flops(cost.flops);
    planned.set_bytes_accessed(cost.bytes);
  }
  for (const RemovedNode& node : graph_.removed) {
    proto::RemovedNode& removed = *report.add_removed();
    removed.set_name(node.name);
    removed.set_op(node.op);
    removed.set_reason(node.reason);
  }
}

}  // namespace stepscope
