#include "runtime/executor/trace_export.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "proto/stepscope/plan.pb.h"
#include "proto/tensorflow/cost_graph.pb.h"
#include "proto/tensorflow/step_stats.pb.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {
namespace {

constexpr int64_t kNanosPerMicro = 1000;

std::vector<TensorType> TypesOf(absl::Span<const TensorRecord> tensors) {
  std::vector<TensorType> types;
  types.reserve(tensors.size());
  for (const TensorRecord& tensor : tensors) types.push_back(tensor.type);
  return types;
}

}  // namespace

TraceExport::TraceExport(const Executor& executor, const Trace& trace,
                         absl::Span<const Device> devices)
    : executor_(executor), trace_(trace), devices_(devices) {
  const std::vector<NodeId>& top = List(executor, {});
  for (size_t i = 0; i < trace.feeds.size(); ++i)
    nodes_[top[executor.plan().graph().feeds[i]]].outputs = {
        trace.feeds[i].type};

  for (int thread = 0; thread < std::ssize(trace.threads); ++thread) {
    absl::Span<const TensorRecord> tensors = trace.threads[thread].tensors;
    for (const InstructionRecord& record : trace.threads[thread].instructions) {
      const Instruction& instruction =
          record.plan->instructions()[record.instruction];
      const size_t inputs = instruction.input_slots.size();
      executions_.push_back({positions_[record.plan][instruction.node], thread,
                             &record, tensors.first(inputs),
                             tensors.subspan(inputs, instruction.num_outputs)});
      tensors.remove_prefix(inputs + instruction.num_outputs);
    }
  }
  std::ranges::stable_sort(executions_, {}, [&](const Execution& execution) {
    return std::pair(nodes_[execution.node].node->placement.device,
                     execution.record->start_nanos);
  });
  for (const Execution& execution : executions_) {
    nodes_[execution.node].last = &execution;
    nodes_[execution.node].nanos +=
        execution.record->end_nanos - execution.record->start_nanos;
  }
  for (ListedNode& node : nodes_) {
    if (node.last != nullptr) node.outputs = TypesOf(node.last->outputs);
  }
}

const std::vector<NodeId>& TraceExport::List(
    const Executor& executor, absl::Span<const Endpoint> arguments) {
  const StepGraph& graph = executor.plan().graph();
  std::vector<NodeId>& positions = positions_[&executor.plan()];
  for (NodeId id = 0; id < graph.size(); ++id) {
    const StepNode& node = graph.nodes[id];
    ListedNode listed{.node = &node, .outputs = node.outputs};
    for (const auto [producer, port] : node.inputs)
      listed.inputs.push_back({positions[producer], port});
    for (const NodeId control : node.control_inputs)
      listed.control_inputs.push_back(positions[control]);
    for (const std::unique_ptr<const Executor>& body : executor.BodiesOf(id)) {
      const StepGraph& inner = body->plan().graph();
      const std::vector<NodeId>& inside =
          List(*body, absl::MakeConstSpan(listed.inputs)
                          .first(node.inputs.size())
                          .subspan(FirstArgument(node, inner)));
      for (const auto [producer, port] : inner.fetches)
        listed.inputs.push_back({inside[producer], port});
    }
    positions.push_back(static_cast<NodeId>(nodes_.size()));
    nodes_.push_back(std::move(listed));
  }
  for (size_t i = 0; i < arguments.size(); ++i)
    nodes_[positions[graph.feeds[i]]].inputs = {arguments[i]};
  return positions;
}

std::vector<std::string> TraceExport::InputNames(const ListedNode& node) const {
  std::vector<std::string> names;
  for (const auto [producer, port] : node.inputs) {
    const std::string& name = nodes_[producer].node->name;
    names.push_back(port == 0 ? name : absl::StrCat(name, ":", port));
  }
  for (const NodeId control : node.control_inputs)
    names.push_back("^" + nodes_[control].node->name);
  return names;
}

int TraceExport::Execution::AliasedInput(int port) const {
  const auto address = reinterpret_cast<uintptr_t>(outputs[port].address);
  const auto holds_it = [&](const TensorRecord& input) {
    return address - reinterpret_cast<uintptr_t>(input.address) <
           static_cast<uintptr_t>(input.type.num_bytes());
  };
  // Trying the input of the same number first keeps IdentityN linear.
  if (port < std::ssize(inputs) && holds_it(inputs[port])) return port;
  const auto found = std::ranges::find_if(inputs, holds_it);
  return found != inputs.end() ? static_cast<int>(found - inputs.begin()) : -1;
}

void TraceExport::ToNodeStats(const Execution& execution,
                              tensorflow::NodeExecStats& stats) const {
  const StepNode& node = *nodes_[execution.node].node;
  stats.set_node_name(node.name);
  stats.set_timeline_label(absl::StrCat(
      node.name, " = ", node.shown_op, "(",
      absl::StrJoin(InputNames(nodes_[execution.node]), ", "), ")"));
  stats.set_thread_id(execution.thread);

  const int64_t scheduled =
      execution.record->ready_nanos + trace_.unix_offset_nanos;
  const int64_t start =
      execution.record->start_nanos + trace_.unix_offset_nanos;
  const int64_t duration =
      execution.record->end_nanos - execution.record->start_nanos;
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
  for (int port = 0; port < std::ssize(execution.outputs); ++port) {
    const TensorRecord& tensor = execution.outputs[port];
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
    // Reading a variable shares its memory too.
    if (execution.AliasedInput(port) < 0 && !node.Is("ReadVariableOp"))
      new_bytes += tensor.type.num_bytes();
  }
  tensorflow::AllocatorMemoryUsed& memory = *stats.add_memory();
  memory.set_allocator_name(allocator);
  memory.set_total_bytes(new_bytes);
  memory.set_peak_bytes(new_bytes);
  memory.set_live_bytes(new_bytes);
}

void TraceExport::ToStepStats(tensorflow::StepStats& stats) const {
  tensorflow::DeviceStepStats* device_stats = nullptr;
  int last_device = -1;
  for (const Execution& execution : executions_) {
    const int device = nodes_[execution.node].node->placement.device;
    if (std::exchange(last_device, device) != device) {
      device_stats = stats.add_dev_stats();
      device_stats->set_device(devices_[device].name);
    }
    ToNodeStats(execution, *device_stats->add_node_stats());
    std::string& thread_name =
        (*device_stats->mutable_thread_names())[execution.thread];
    if (thread_name.empty())
      thread_name = execution.thread == 0
                        ? "caller"
                        : absl::StrCat("inter-op-", execution.thread);
  }
}

void TraceExport::ToCostGraph(tensorflow::CostGraphDef& graph) const {
  const int first = graph.node_size();
  for (const ListedNode& listed : nodes_) {
    tensorflow::CostGraphDef::Node& cost = *graph.add_node();
    cost.set_id(graph.node_size() - first - 1);
    cost.set_name(listed.node->name);
    cost.set_device(devices_[listed.node->placement.device].name);
    cost.set_compute_cost((listed.nanos + kNanosPerMicro / 2) / kNanosPerMicro);
    cost.set_persistent_memory_size(listed.node->value.num_bytes());
    for (const auto [producer, port] : listed.inputs) {
      auto& input = *cost.add_input_info();
      input.set_preceding_node(producer);
      input.set_preceding_port(port);
    }
    for (const NodeId control : listed.control_inputs)
      cost.add_control_input(control);
    for (int port = 0; port < std::ssize(listed.outputs); ++port) {
      const TensorType& type = listed.outputs[port];
      auto& output = *cost.add_output_info();
      // A node that did not run has only its inferred shapes.
      output.set_size(listed.last != nullptr || listed.node->op == nullptr
                          ? std::max<int64_t>(type.num_bytes(), 0)
                          : 0);
      output.set_alias_input_port(
          listed.last != nullptr ? listed.last->AliasedInput(port) : -1);
      output.set_dtype(DTypeToProto(type.dtype));
      ShapeToProto(type.shape, *output.mutable_shape());
    }
  }
  const Plan& plan = executor_.plan();
  for (const Endpoint fetch : plan.graph().fetches)
    graph.mutable_node(first + positions_.at(&plan)[fetch.node])
        ->set_is_final(true);
}

void TraceExport::ToPlanReport(proto::PlanReport& report) const {
  report.Clear();
  const bool is_cut_short =
      std::ranges::any_of(trace_.threads, &ThreadTrace::is_full);
  for (const ListedNode& listed : nodes_) {
    const StepNode& node = *listed.node;
    proto::PlannedNode& planned = *report.add_nodes();
    planned.set_name(node.name);
    planned.set_op(node.shown_op);
    planned.set_device(devices_[node.placement.device].name);
    planned.set_placement_reason(node.placement.reason);
    planned.set_placed_softly(node.placement.soft);
    for (const std::string& input : InputNames(listed))
      planned.add_inputs(input);
    for (const std::string& fused : node.fused_nodes)
      planned.add_fused_nodes(fused);
    for (const std::string& note : node.notes) planned.add_notes(note);
    if (is_cut_short && node.op != nullptr) {
      planned.add_notes(
          absl::StrCat("its times may be incomplete: a trace ends after ",
                       kMaxRecordsPerThread, " nodes on a thread"));
    }
  }
  for (const Execution& execution : executions_) {
    const StepNode& node = *nodes_[execution.node].node;
    const Cost cost = node.op->cost(
        {node.attrs, TypesOf(execution.inputs), TypesOf(execution.outputs)});
    proto::PlannedNode& planned = *report.mutable_nodes(execution.node);
    planned.set_flops(planned.flops() + cost.flops);
    planned.set_bytes_accessed(planned.bytes_accessed() + cost.bytes);
  }
  for (const auto& [plan, positions] : positions_) {
    for (const RemovedNode& node : plan->graph().removed) {
      proto::RemovedNode& removed = *report.add_removed();
      removed.set_name(node.name);
      removed.set_op(node.op);
      removed.set_reason(node.reason);
    }
  }
}

}  // namespace stepscope
