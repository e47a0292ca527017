#include "runtime/trace/import/tensorflow_spans.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "re2/re2.h"
#include "runtime/trace/device_label.h"

namespace stepscope {
namespace {

// TensorFlow's profiler repeats the executor's nodes under this name.
constexpr std::string_view kHostTracer = "/host:CPU";

}  // namespace

bool SplitOpName(std::string_view name, TimedOp& op) {
  static const LazyRE2 kName = {R"(([^\s:#]+):([A-Z_]\w*)(?:#.*)?)"};
  return RE2::FullMatch(name, *kName, &op.node, &op.op);
}

int64_t ChooseNanos(int64_t nanos, int64_t micros, int64_t most) {
  return nanos > 0 ? std::min(nanos, most)
                   : std::clamp<int64_t>(micros, 0, most / 1000) * 1000;
}

ListedDevice::ListedDevice(std::string_view name) {
  const size_t slash = std::min(name.find("/stream:"), name.find("/memcpy"));
  device = name.substr(0, slash);
  if (slash != std::string_view::npos) stream = name.substr(slash + 1);
}

absl::flat_hash_set<std::string_view> RepeatedDevices(
    const absl::flat_hash_set<std::string_view>& listed_devices) {
  absl::flat_hash_set<std::string> with_streams;
  bool has_executor = false;
  for (const std::string_view name : listed_devices) {
    const ListedDevice listed(name);
    if (listed.stream.empty()) {
      has_executor |= listed.device != kHostTracer;
    } else if (!listed.is_summary()) {
      with_streams.insert(DeviceLabel(listed.device));
    }
  }
  absl::flat_hash_set<std::string_view> repeated;
  for (const std::string_view name : listed_devices) {
    const ListedDevice listed(name);
    if (listed.is_summary() ? with_streams.contains(DeviceLabel(listed.device))
                            : has_executor && listed.device == kHostTracer)
      repeated.insert(name);
  }
  return repeated;
}

proto::SpanKind KindOfSpan(const ListedDevice& listed, std::string_view name) {
  if (listed.stream.empty())
    return name == "RecvTensor" ? proto::SPAN_TASK_WAIT : proto::SPAN_OP;
  // TensorFlow 1 names the direction in the op, and later versions in the lane.
  const auto is = [&](std::string_view in_lane, std::string_view in_op) {
    return absl::StrContains(listed.stream, in_lane) ||
           absl::StrContains(name, in_op);
  };
  if (is("MemcpyH2D", "MEMCPYHtoD")) return proto::SPAN_COPY_TO_GPU;
  if (is("MemcpyD2H", "MEMCPYDtoH")) return proto::SPAN_COPY_FROM_GPU;
  if (is("MemcpyD2D", "MEMCPYDtoD")) return proto::SPAN_COPY_WITHIN_GPU;
  return proto::SPAN_GPU_KERNEL;
}

int NamedTraceBuilder::Find(std::string_view name) const {
  const auto found = nodes_.find(name);
  return found != nodes_.end() ? found->second : kNoRow;
}

int NamedTraceBuilder::Append(std::string_view name, std::string_view op,
                              std::string_view device) {
  const int node = AddNode(name, op, device);
  nodes_.try_emplace(trace().names(graph().nodes(node).name()), node);
  inputs_.emplace_back();
  return node;
}

int NamedTraceBuilder::FindOrAdd(std::string_view name, std::string_view op,
                                 std::string_view device) {
  const int node = Find(name);
  if (node == kNoRow) return Append(name, op, device);
  if (graph().nodes(node).op() == 0)
    graph().mutable_nodes(node)->set_op(NameOf(op));
  return node;
}

TraceSpan NamedTraceBuilder::SpanOf(const TimedOp& op,
                                    const ListedDevice& listed,
                                    std::string_view thread,
                                    std::string_view thread_name) {
  std::string_view type = op.op;
  int lane = 0;
  if (listed.stream.empty()) {
    auto& threads = threads_[listed.device];
    lane = LaneOf(listed.device, "",
                  threads.try_emplace(thread, threads.size()).first->second,
                  thread_name);
    if (op.node == "RecvTensor") type = op.node;
  } else {
    lane = LaneOf(listed.device, listed.stream);
    type = type.substr(0, type.find_first_of(":#@"));
  }
  const int node = FindOrAdd(op.node, type, listed.device);
  NameInputs(node, op.inputs);
  return {.start_unix_ns = op.begin_ns,
          .duration_ns = op.duration_ns,
          .node = node,
          .lane = lane,
          .kind = KindOfSpan(listed, listed.stream.empty() ? type : op.op)};
}

void NamedTraceBuilder::ResolveAndFinish() {
  for (int node = 0; node < std::ssize(inputs_); ++node) {
    for (const auto& [position, port] : inputs_[node]) {
      const std::string_view name = trace().names(position);
      int producer = Find(name);
      // TensorFlow calls the _Recv of a node "NODE/_12", and does not trace it.
      if (producer == kNoRow) producer = Find(name.substr(0, name.rfind("/_")));
      if (producer != kNoRow) AddInput(node, producer, port);
    }
  }
  Finish();
}

}  // namespace stepscope
