#include "runtime/executor/tracing/trace_writer.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "runtime/executor/tracing/call_memory.h"
#include "runtime/executor/tracing/compiled_nodes.h"
#include "runtime/executor/tracing/stage_spans.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/passes/ir/op_names.h"
#include "runtime/trace/trace_builder.h"

namespace stepscope {
namespace {

std::vector<TensorType> TypesOf(absl::Span<const TensorRecord> tensors) {
  std::vector<TensorType> types;
  types.reserve(tensors.size());
  for (const TensorRecord& tensor : tensors) types.push_back(tensor.type);
  return types;
}

void Describe(int port, const TensorType& type, proto::TracedTensor& tensor) {
  tensor.set_port(port);
  tensor.set_dtype(DTypeToProto(type.dtype));
  tensor.mutable_dims()->Add(type.shape.dims().begin(),
                             type.shape.dims().end());
  tensor.set_has_unknown_rank(!type.shape.has_rank());
  tensor.set_bytes(std::max<int64_t>(type.num_bytes(), 0));
}

// The kind of a piece of GPU work, and TensorFlow's name for its stream.
std::pair<proto::SpanKind, std::string_view> KindAndStream(
    const GpuSpan& span) {
  if (!span.copy) return {proto::SPAN_GPU_KERNEL, "stream:0"};
  if (span.copy == CopyKind::kHostToDevice)
    return {proto::SPAN_COPY_TO_GPU, "stream:1<MemcpyH2D>"};
  if (span.copy == CopyKind::kDeviceToHost)
    return {proto::SPAN_COPY_FROM_GPU, "stream:2<MemcpyD2H>"};
  return {proto::SPAN_COPY_WITHIN_GPU, "stream:0<MemcpyD2D>"};
}

// Finds which of a node's calls was running at a given time.
class CallIndex {
 public:
  void Add(int64_t start_nanos, int row) {
    calls_.emplace_back(start_nanos, row);
  }
  void Sort() { std::ranges::sort(calls_); }

  // The row of the last call that had started by then.
  int RowAt(int64_t nanos) const {
    const auto after = std::ranges::upper_bound(
        calls_, nanos, {}, &std::pair<int64_t, int>::first);
    return after == calls_.begin() ? kNoRow : std::prev(after)->second;
  }

 private:
  std::vector<std::pair<int64_t, int>> calls_;
};

class TraceWriter {
 public:
  TraceWriter(const Listing& listing, const TraceBuffers& recorded,
              absl::Span<const Device> devices, proto::Trace& store)
      : listing_(listing),
        recorded_(recorded),
        devices_(devices),
        builder_(store),
        nodes_(listing.entries().size()),
        work_(nodes_.size()) {}

  std::vector<Cost> Write(const PeakRates& peaks) && {
    size_t spans = recorded_.gpu_spans.size();
    for (const ThreadTrace& thread : recorded_.threads)
      spans += thread.calls().size() + thread.control_flow().size() +
               thread.helper_work().size();
    AddNodes();
    builder_.BeginStep(static_cast<int>(spans));
    AddControlFlow();
    for (int thread = 0; thread < std::ssize(recorded_.threads); ++thread)
      AddCalls(thread);
    AddGpuWork();
    AddStageCalls(recorded_, devices_[0].name, builder_);
    builder_.EndStep();
    AddCosts(peaks);
    builder_.Finish();
    return std::move(work_);
  }

 private:
  struct NodeCalls {
    // Filled in for a node with bodies, and for every node if a GPU was traced.
    CallIndex index;
    // The node's last call. The thread is null if the node never ran.
    const ThreadTrace* last_thread = nullptr;
    uint32_t last_signature = 0;
    int64_t last_start_nanos = std::numeric_limits<int64_t>::min();
  };

  // What all the calls with one signature have in common.
  struct SharedFacts {
    TraceSpan span;
    int allocator = 0;
    Cost work;
  };

  const Device& DeviceOf(NodeId node) const {
    return devices_[listing_[node].placement.device];
  }

  NodeId NodeOf(const Plan& plan, int32_t instruction) const {
    return listing_.PositionOf(plan, plan.instructions()[instruction].node);
  }

  int LaneOf(NodeId node, int thread) {
    return builder_.LaneOf(
        DeviceOf(node).name, "", thread,
        thread == 0 ? "caller" : absl::StrCat("inter-op-", thread));
  }

  void AddNodes() {
    for (const Listing::Entry& entry : listing_.entries()) {
      const int node =
          builder_.AddNode(entry.node->name, entry.node->shown_op,
                           devices_[entry.node->placement.device].name);
      for (const auto [producer, port] : entry.inputs)
        builder_.AddInput(node, producer, port);
      for (const NodeId control : entry.control_inputs)
        builder_.AddInput(node, control, kControlPort);
    }
  }

  // Gives the span its times and its parent, and returns its row.
  int AddSpan(TraceSpan span, const CallTimes& times) {
    span.start_unix_ns = times.start_nanos + recorded_.unix_offset_nanos;
    span.duration_ns = times.end_nanos - times.start_nanos;
    span.queued_ns = times.start_nanos - times.ready_nanos;
    if (const NodeId owner = listing_.entries()[span.node].owner; owner >= 0)
      span.parent = nodes_[owner].index.RowAt(times.start_nanos);
    return builder_.AddSpan(span);
  }

  // These go by start time, so that each follows its parent.
  void AddControlFlow() {
    std::vector<std::pair<const ThreadTrace::ControlFlowCall*, int>> calls;
    for (int thread = 0; thread < std::ssize(recorded_.threads); ++thread) {
      for (const auto& call : recorded_.threads[thread].control_flow())
        calls.emplace_back(&call, thread);
    }
    std::ranges::sort(calls, {}, [](const auto& each) {
      return std::pair(each.first->times.start_nanos,
                       -each.first->times.end_nanos);
    });
    for (const auto& [call, thread] : calls) {
      const NodeId node = NodeOf(*call->plan, call->instruction);
      const int row = AddSpan({.node = node,
                               .lane = LaneOf(node, thread),
                               .kind = proto::SPAN_CONTROL_FLOW},
                              call->times);
      nodes_[node].index.Add(call->times.start_nanos, row);
    }
  }

  void AddCalls(int thread) {
    const ThreadTrace& buffer = recorded_.threads[thread];
    std::vector<SharedFacts> shared;
    shared.reserve(buffer.num_signatures());
    for (uint32_t i = 0; i < buffer.num_signatures(); ++i) {
      buffer.Unpack(i, signature_);
      shared.push_back(FactsOf(signature_, thread));
    }

    const absl::Span<const AllocationEvent> events = buffer.allocations();
    size_t event = 0;
    absl::Span<const HelperWork> helpers = buffer.helper_work();
    for (const auto& [times, signature, events_end] : buffer.calls()) {
      const SharedFacts& facts = shared[signature];
      const int row = AddSpan(facts.span, times);
      for (; event < events_end; ++event)
        builder_.AddChange({events[event].nanos + recorded_.unix_offset_nanos,
                            facts.allocator, events[event].bytes, row});
      for (; !helpers.empty() && helpers[0].end_nanos <= times.end_nanos;
           helpers.remove_prefix(1))
        AddHelper(helpers[0], facts.span.node, row);
      work_[facts.span.node].flops += facts.work.flops;
      work_[facts.span.node].bytes += facts.work.bytes;
      NodeCalls& node = nodes_[facts.span.node];
      if (!recorded_.gpu_spans.empty()) node.index.Add(times.start_nanos, row);
      if (times.start_nanos < node.last_start_nanos) continue;
      node.last_thread = &buffer;
      node.last_signature = signature;
      node.last_start_nanos = times.start_nanos;
    }
  }

  // Intra-op threads are numbered after all inter-op threads.
  void AddHelper(const HelperWork& work, NodeId node, int parent) {
    builder_.AddSpan(
        {.start_unix_ns = work.start_nanos + recorded_.unix_offset_nanos,
         .duration_ns = work.end_nanos - work.start_nanos,
         .node = node,
         .lane = builder_.LaneOf(devices_[0].name, "",
                                 recorded_.threads.size() + work.thread,
                                 absl::StrCat("intra-op-", work.thread)),
         .kind = proto::SPAN_INTRA_OP,
         .parent = parent});
  }

  SharedFacts FactsOf(const CallSignature& call, int thread) {
    const NodeId id = NodeOf(*call.plan, call.instruction);
    const StepNode& node = listing_[id];
    std::vector<uint64_t> addresses;
    addresses.reserve(call.outputs.size());
    for (const TensorRecord& output : call.outputs)
      addresses.push_back(output.address);
    Cost work = node.op->cost(
        {node.attrs, TypesOf(call.inputs), TypesOf(call.outputs)});
    if (const double share =
            call.plan->instructions()[call.instruction].kernel->WorkShare();
        share != 1)
      work.flops = std::llround(static_cast<double>(work.flops) * share);
    return {.span = {.node = id,
                     .lane = LaneOf(id, thread),
                     .kind = node.is_transfer ? proto::SPAN_DEVICE_TRANSFER
                                              : proto::SPAN_OP,
                     .detail = DetailOf(call, id),
                     .first_address = builder_.AddAddresses(addresses)},
            .allocator = builder_.NameOf(DeviceOf(id).allocator->name()),
            .work = work};
  }

  int DetailOf(const CallSignature& call, NodeId node) {
    detail_.Clear();
    int64_t new_bytes = 0;
    for (int port = 0; port < std::ssize(call.outputs); ++port) {
      const auto& [type, address, allocator] = call.outputs[port];
      proto::TracedTensor& tensor = *detail_.add_outputs();
      Describe(port, type, tensor);
      tensor.set_allocator(
          (allocator != nullptr ? allocator : devices_[0].allocator)->name());
      // Reading a variable shares its memory too.
      if (call.AliasedInput(port) < 0 &&
          !listing_[node].Is(op_names::kReadVariable))
        new_bytes += type.num_bytes();
    }
    // Without allocations in the trace, the outputs are all that is known.
    const CallMemory use = recorded_.with_allocations
                               ? MemoryOf(call)
                               : CallMemory{new_bytes, new_bytes, new_bytes};
    proto::SpanMemory& memory = *detail_.mutable_memory();
    memory.set_allocator(DeviceOf(node).allocator->name());
    memory.set_total_bytes(use.total);
    memory.set_peak_bytes(use.peak);
    memory.set_live_bytes(use.live);
    memory.set_scratch_bytes(use.scratch());
    memory.set_persistent_bytes(use.persistent);
    return builder_.DetailOf(detail_);
  }

  // A copy for a node on the CPU goes under the GPU that its input came from.
  const Device& GpuOf(NodeId node) const {
    const std::vector<Endpoint>& inputs = listing_.entries()[node].inputs;
    if (DeviceOf(node).is_gpu()) return DeviceOf(node);
    if (!inputs.empty() && DeviceOf(inputs[0].node).is_gpu())
      return DeviceOf(inputs[0].node);
    return *std::ranges::find_if(devices_, &Device::is_gpu);
  }

  // A compiled node is never called, so it gets a launch that takes no time
  // whenever its program is queued. Its outputs lie in the program's arena, or
  // are never stored, so they have no bytes of their own.
  void AddCompiledLaunches(NodeId id, const CompiledNode& compiled) {
    const StepNode& node = listing_[id];
    int64_t kept_bytes = compiled.kept_bytes;
    if (kept_bytes > 0) CostsOf(id).set_persistent_bytes(kept_bytes);
    for (const int64_t nanos : compiled.launch_nanos) {
      detail_.Clear();
      for (int port = 0; port < std::ssize(node.outputs); ++port) {
        proto::TracedTensor& tensor = *detail_.add_outputs();
        Describe(port, node.outputs[port], tensor);
        tensor.clear_bytes();
      }
      proto::SpanMemory& memory = *detail_.mutable_memory();
      memory.set_allocator(DeviceOf(id).allocator->name());
      memory.set_persistent_bytes(std::exchange(kept_bytes, 0));
      const int row =
          AddSpan({.node = id,
                   .lane = LaneOf(id, /*thread=*/0),
                   .kind = node.is_transfer ? proto::SPAN_DEVICE_TRANSFER
                                            : proto::SPAN_LAUNCH,
                   .detail = builder_.DetailOf(detail_)},
                  {nanos, nanos, nanos});
      nodes_[id].index.Add(nanos, row);
    }
  }

  void AddGpuWork() {
    if (recorded_.gpu_spans.empty()) return;
    const auto positions = listing_.PositionsByAddress();
    const std::vector<CompiledNode> compiled =
        CompiledNodes(listing_, recorded_.compiled);
    for (NodeId id = 0; id < std::ssize(nodes_); ++id) {
      work_[id].flops += compiled[id].work.flops;
      work_[id].bytes += compiled[id].work.bytes;
      AddCompiledLaunches(id, compiled[id]);
    }
    for (NodeCalls& node : nodes_) node.index.Sort();
    for (const GpuSpan& work : recorded_.gpu_spans) {
      const NodeId node = positions.at(work.node);
      const auto [kind, stream] = KindAndStream(work);
      // As in TensorFlow, a stream's device has no job and no task.
      const std::string_view gpu = GpuOf(node).name;
      detail_.Clear();
      if (work.copy) {
        detail_.set_copied_bytes(work.bytes);
      } else {
        detail_.set_kernel(work.name);
        if (work.grid[0] > 0)
          detail_.mutable_grid()->Assign(work.grid.begin(), work.grid.end());
      }
      builder_.AddSpan(
          {.start_unix_ns = work.start_nanos + recorded_.unix_offset_nanos,
           .duration_ns = work.end_nanos - work.start_nanos,
           .node = node,
           .lane = builder_.LaneOf(gpu.substr(gpu.rfind('/')), stream),
           .kind = kind,
           .detail = builder_.DetailOf(detail_),
           .launch = nodes_[node].index.RowAt(work.launch_nanos)});
    }
  }

  proto::NodeCosts& CostsOf(NodeId node) {
    return *builder_.graph().mutable_nodes(node)->mutable_costs();
  }

  void AddCosts(const PeakRates& peaks) {
    const auto micros = [](int64_t amount, double rate) {
      return rate > 0 ? std::llround(static_cast<double>(amount) / rate) : 0;
    };
    // Constants with the same elements share their packed copies.
    absl::flat_hash_map<const void*, int64_t> packed = recorded_.packed_bytes;
    for (NodeId id = 0; id < std::ssize(nodes_); ++id) {
      proto::NodeCosts& costs = CostsOf(id);
      if (nodes_[id].last_thread != nullptr) {
        DescribeLastCall(nodes_[id], costs);
      } else {
        DescribeUncalled(listing_[id], costs);
      }
      if (listing_[id].op == nullptr) {
        if (const auto found = packed.find(listing_[id].value.bytes());
            found != packed.end())
          costs.set_packed_bytes(std::exchange(found->second, 0));
      }
      // The peaks are the CPU's.
      if (DeviceOf(id).is_gpu()) continue;
      costs.set_ideal_compute_us(
          micros(work_[id].flops, peaks.flops_per_micro));
      costs.set_ideal_memory_us(micros(work_[id].bytes, peaks.bytes_per_micro));
    }
    const Plan& plan = listing_.top();
    for (size_t i = 0; i < recorded_.feeds.size(); ++i) {
      proto::NodeCosts& costs =
          CostsOf(listing_.PositionOf(plan, plan.graph().feeds[i]));
      costs.clear_outputs();
      Describe(0, recorded_.feeds[i], *costs.add_outputs());
    }
    for (const Endpoint fetch : plan.graph().fetches)
      CostsOf(listing_.TensorOf(plan, fetch).node).set_is_fetched(true);
  }

  void DescribeLastCall(const NodeCalls& node, proto::NodeCosts& costs) {
    node.last_thread->Unpack(node.last_signature, signature_);
    const CallMemory memory = MemoryOf(signature_);
    costs.set_scratch_bytes(memory.scratch());
    costs.set_persistent_bytes(memory.persistent);
    for (int port = 0; port < std::ssize(signature_.outputs); ++port) {
      proto::TracedTensor& tensor = *costs.add_outputs();
      Describe(port, signature_.outputs[port].type, tensor);
      if (const int input = signature_.AliasedInput(port); input >= 0)
        tensor.set_aliased_input(input);
    }
  }

  // Such a node has only its inferred shapes, and unless it is a feed or a
  // constant it took no memory.
  static void DescribeUncalled(const StepNode& node, proto::NodeCosts& costs) {
    if (node.op == nullptr) costs.set_persistent_bytes(node.value.num_bytes());
    for (int port = 0; port < std::ssize(node.outputs); ++port) {
      proto::TracedTensor& tensor = *costs.add_outputs();
      Describe(port, node.outputs[port], tensor);
      if (node.op != nullptr) tensor.clear_bytes();
    }
  }

  const Listing& listing_;
  const TraceBuffers& recorded_;
  const absl::Span<const Device> devices_;
  TraceBuilder builder_;
  // Both by position in the listing.
  std::vector<NodeCalls> nodes_;
  std::vector<Cost> work_;
  // These two are reused, to save allocations.
  CallSignature signature_;
  proto::SpanDetail detail_;
};

}  // namespace

std::vector<Cost> AddTracedStep(const Listing& listing,
                                const TraceBuffers& recorded,
                                absl::Span<const Device> devices,
                                const PeakRates& peaks, proto::Trace& store) {
  return TraceWriter(listing, recorded, devices, store).Write(peaks);
}

}  // namespace stepscope
