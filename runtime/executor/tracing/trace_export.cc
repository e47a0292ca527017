#include "runtime/executor/tracing/trace_export.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_join.h"
#include "proto/stepscope/plan.pb.h"
#include "proto/tensorflow/cost_graph.pb.h"
#include "proto/tensorflow/step_stats.pb.h"
#include "runtime/executor/tracing/gpu_lanes.h"
#include "runtime/executor/tracing/node_times.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {
namespace {

std::vector<TensorType> TypesOf(absl::Span<const TensorRecord> tensors) {
  std::vector<TensorType> types;
  types.reserve(tensors.size());
  for (const TensorRecord& tensor : tensors) types.push_back(tensor.type);
  return types;
}

}  // namespace

TraceExport::TraceExport(const Listing& listing, const Trace& trace,
                         absl::Span<const Device> devices)
    : listing_(listing), trace_(trace), devices_(devices) {
  totals_.reserve(listing.entries().size());
  for (const Listing::Entry& entry : listing.entries())
    totals_.push_back({entry.node->outputs});
  for (size_t i = 0; i < trace.feeds.size(); ++i)
    totals_[listing.PositionOf(listing.top(), listing.top().graph().feeds[i])]
        .outputs = {trace.feeds[i].type};

  for (int thread = 0; thread < std::ssize(trace.threads); ++thread) {
    absl::Span<const TensorRecord> tensors = trace.threads[thread].tensors;
    const absl::Span<const AllocationEvent> events =
        trace.threads[thread].allocations;
    size_t first_event = 0;
    for (const InstructionRecord& record : trace.threads[thread].instructions) {
      const Instruction& instruction =
          record.plan->instructions()[record.instruction];
      const size_t inputs = instruction.input_slots.size();
      executions_.push_back(
          {listing.PositionOf(*record.plan, instruction.node), thread, &record,
           tensors.first(inputs),
           tensors.subspan(inputs, instruction.num_outputs),
           events.subspan(first_event, record.allocations_end - first_event)});
      tensors.remove_prefix(inputs + instruction.num_outputs);
      first_event = record.allocations_end;
    }
  }
  std::ranges::stable_sort(executions_, {}, [&](const Execution& execution) {
    return std::pair(listing[execution.node].placement.device,
                     execution.record->start_nanos);
  });
  for (const Execution& execution : executions_) {
    totals_[execution.node].last = &execution;
    totals_[execution.node].nanos +=
        execution.record->end_nanos - execution.record->start_nanos;
  }
  for (Totals& node : totals_) {
    if (node.last != nullptr) node.outputs = TypesOf(node.last->outputs);
  }
  // The time of a node with work on a GPU is that work's, not its launch's.
  absl::flat_hash_map<const void*, int64_t> on_gpu;
  for (const GpuSpan& span : trace.gpu_spans)
    on_gpu[span.node] += span.end_nanos - span.start_nanos;
  for (NodeId id = 0; !on_gpu.empty() && id < std::ssize(totals_); ++id) {
    if (const auto found = on_gpu.find(&listing[id]); found != on_gpu.end())
      totals_[id].nanos = found->second;
  }
}

TraceExport::MemoryUse TraceExport::Execution::Memory() const {
  MemoryUse use;
  // By address.
  std::map<uintptr_t, int64_t> held;
  for (const auto [nanos, block, bytes] : allocations) {
    const auto address = reinterpret_cast<uintptr_t>(block);
    if (bytes > 0) {
      held[address] = bytes;
      use.total += bytes;
    } else if (held.erase(address) == 0) {
      continue;
    }
    use.live += bytes;
    use.peak = std::max(use.peak, use.live);
  }
  for (const TensorRecord& output : outputs) {
    const auto address = reinterpret_cast<uintptr_t>(output.address);
    auto block = held.upper_bound(address);
    if (block == held.begin()) continue;
    --block;
    if (address - block->first < block->second) held.erase(block);
  }
  for (const auto& [address, bytes] : held) use.persistent += bytes;
  return use;
}

std::vector<Cost> TraceExport::Costs() const {
  std::vector<Cost> costs(totals_.size());
  for (const Execution& execution : executions_) {
    const StepNode& node = listing_[execution.node];
    const Cost cost = node.op->cost(
        {node.attrs, TypesOf(execution.inputs), TypesOf(execution.outputs)});
    costs[execution.node].flops += cost.flops;
    costs[execution.node].bytes += cost.bytes;
  }
  return costs;
}

absl::flat_hash_map<std::string_view, int64_t> TraceExport::NanosByName()
    const {
  absl::flat_hash_map<std::string_view, int64_t> nanos;
  for (NodeId id = 0; id < std::ssize(totals_); ++id)
    nanos[listing_[id].name] += totals_[id].nanos;
  return nanos;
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
  const StepNode& node = listing_[execution.node];
  stats.set_node_name(node.name);
  stats.set_timeline_label(absl::StrCat(
      node.name, " = ", node.shown_op, "(",
      absl::StrJoin(listing_.InputNames(execution.node), ", "), ")"));
  stats.set_thread_id(execution.thread);

  const InstructionRecord& record = *execution.record;
  SetNodeTimes(record.ready_nanos + trace_.unix_offset_nanos,
               record.start_nanos + trace_.unix_offset_nanos,
               record.end_nanos - record.start_nanos, stats);
  AddMemory(execution, stats);
}

void TraceExport::AddMemory(const Execution& execution,
                            tensorflow::NodeExecStats& stats) const {
  const StepNode& node = listing_[execution.node];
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
    allocation.set_allocator_name((tensor.device_allocator != nullptr
                                       ? tensor.device_allocator
                                       : devices_[0].allocator)
                                      ->name());
    allocation.set_ptr(reinterpret_cast<uintptr_t>(tensor.address));
    // Reading a variable shares its memory too.
    if (execution.AliasedInput(port) < 0 && !node.Is("ReadVariableOp"))
      new_bytes += tensor.type.num_bytes();
  }
  tensorflow::AllocatorMemoryUsed& memory = *stats.add_memory();
  memory.set_allocator_name(allocator);
  // Without allocations in the trace, the outputs are all that is known.
  const MemoryUse use = trace_.with_allocations
                            ? execution.Memory()
                            : MemoryUse{new_bytes, new_bytes, new_bytes};
  memory.set_total_bytes(use.total);
  memory.set_peak_bytes(use.peak);
  memory.set_live_bytes(use.live);
  if (execution.allocations.empty()) return;
  for (const AllocationEvent& event : execution.allocations) {
    tensorflow::AllocationRecord& record = *memory.add_allocation_records();
    record.set_alloc_micros((event.nanos + trace_.unix_offset_nanos) /
                            kNanosPerMicro);
    record.set_alloc_bytes(event.bytes);
  }
  stats.mutable_memory_stats()->set_temp_memory_size(use.total - use.live);
  stats.mutable_memory_stats()->set_persistent_memory_size(use.persistent);
}

void TraceExport::ToStepStats(tensorflow::StepStats& stats) const {
  tensorflow::DeviceStepStats* device_stats = nullptr;
  int last_device = -1;
  for (const Execution& execution : executions_) {
    if (listing_[execution.node].is_transfer) continue;
    const int device = listing_[execution.node].placement.device;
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
  AddGpuLanes(listing_, trace_, devices_, stats);
}

void TraceExport::ToCostGraph(const PeakRates& peaks,
                              tensorflow::CostGraphDef& graph) const {
  graph.Clear();
  const std::vector<Cost> costs = Costs();
  const auto micros = [](int64_t amount, double rate) {
    return rate > 0 ? std::llround(static_cast<double>(amount) / rate) : 0;
  };
  for (NodeId id = 0; id < std::ssize(totals_); ++id) {
    const Listing::Entry& listed = listing_.entries()[id];
    const Totals& totals = totals_[id];
    const MemoryUse memory =
        totals.last != nullptr ? totals.last->Memory() : MemoryUse();
    tensorflow::CostGraphDef::Node& cost = *graph.add_node();
    cost.set_id(id);
    cost.set_name(listed.node->name);
    cost.set_device(devices_[listed.node->placement.device].name);
    cost.set_compute_cost(micros(totals.nanos, kNanosPerMicro));
    // The peaks are the CPU's.
    if (!devices_[listed.node->placement.device].is_gpu()) {
      cost.set_compute_time(micros(costs[id].flops, peaks.flops_per_micro));
      cost.set_memory_time(micros(costs[id].bytes, peaks.bytes_per_micro));
    }
    cost.set_temporary_memory_size(memory.total - memory.live);
    cost.set_persistent_memory_size(listed.node->value.num_bytes() +
                                    memory.persistent);
    for (const auto [producer, port] : listed.inputs) {
      auto& input = *cost.add_input_info();
      input.set_preceding_node(producer);
      input.set_preceding_port(port);
    }
    for (const NodeId control : listed.control_inputs)
      cost.add_control_input(control);
    for (int port = 0; port < std::ssize(totals.outputs); ++port) {
      const TensorType& type = totals.outputs[port];
      auto& output = *cost.add_output_info();
      // A node that did not run has only its inferred shapes.
      output.set_size(totals.last != nullptr || listed.node->op == nullptr
                          ? std::max<int64_t>(type.num_bytes(), 0)
                          : 0);
      output.set_alias_input_port(
          totals.last != nullptr ? totals.last->AliasedInput(port) : -1);
      output.set_dtype(DTypeToProto(type.dtype));
      ShapeToProto(type.shape, *output.mutable_shape());
    }
  }
  const Plan& plan = listing_.top();
  for (const Endpoint fetch : plan.graph().fetches)
    graph.mutable_node(listing_.PositionOf(plan, fetch.node))
        ->set_is_final(true);
}

void TraceExport::ToPlanReport(proto::PlanReport& report) const {
  report.Clear();
  const bool is_cut_short =
      std::ranges::any_of(trace_.threads, &ThreadTrace::is_full);
  const std::vector<Cost> costs = Costs();
  for (NodeId id = 0; id < std::ssize(costs); ++id) {
    const StepNode& node = listing_[id];
    proto::PlannedNode& planned = *report.add_nodes();
    planned.set_name(node.name);
    planned.set_op(node.shown_op);
    planned.set_device(devices_[node.placement.device].name);
    planned.set_placement_reason(node.placement.reason);
    planned.set_placed_softly(node.placement.soft);
    planned.set_flops(costs[id].flops);
    planned.set_bytes_accessed(costs[id].bytes);
    for (const std::string& input : listing_.InputNames(id))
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
  for (const auto& [plan, positions] : listing_.positions()) {
    for (const RemovedNode& node : plan->graph().removed) {
      proto::RemovedNode& removed = *report.add_removed();
      removed.set_name(node.name);
      removed.set_op(node.op);
      removed.set_reason(node.reason);
    }
  }
}

}  // namespace stepscope
