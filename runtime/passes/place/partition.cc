#include "runtime/passes/place/partition.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace stepscope {
namespace {

// Adding a node moves the others, so this holds no reference to one for long.
class Partitioner {
 public:
  Partitioner(absl::Span<const Device> devices, StepGraph& graph)
      : devices_(devices), graph_(graph) {}

  // A body takes its arguments, and returns its results, on its owner's device.
  // A step's feeds and fetches are in main memory.
  void Run(std::optional<int> owner) {
    for (const NodeId feed : graph_.feeds) {
      auto& placement = graph_.nodes[feed].placement;
      if (owner) {
        placement.device = *owner;
      } else if (devices_[placement.device].is_gpu()) {
        placement.device = kHost;
        placement.reason = "a feed arrives in main memory";
      }
    }
    CutEdges();
    for (Endpoint& fetch : graph_.fetches) {
      if (owner || devices_[DeviceOf(fetch.node)].is_gpu())
        fetch = OnDevice(fetch, owner.value_or(kHost));
    }
    graph_.Compact();
  }

  void RunResident(absl::Span<const int> feed_devices) {
    // A feed that is fetched goes to the device that it asked for, unless it
    // holds integers, which are mostly shapes that the host will read.
    std::vector<int> targets;
    for (const Endpoint fetch : graph_.fetches) {
      const DType dtype = graph_.TypeOf(fetch).dtype;
      const bool is_integer = dtype == DType::kInt32 || dtype == DType::kInt64;
      const auto feed = std::ranges::find(graph_.feeds, fetch.node);
      targets.push_back(!IsPlainData(dtype) ? kHost
                        : feed != graph_.feeds.end() && is_integer
                            ? feed_devices[feed - graph_.feeds.begin()]
                            : DeviceOf(fetch.node));
    }
    for (size_t i = 0; i < graph_.feeds.size(); ++i)
      graph_.nodes[graph_.feeds[i]].placement.device = feed_devices[i];
    CutEdges();
    for (size_t i = 0; i < targets.size(); ++i)
      graph_.fetches[i] = OnDevice(graph_.fetches[i], targets[i]);
    graph_.Compact();
  }

 private:
  // The first device is always a CPU.
  static constexpr int kHost = 0;
  // A key in `arrivals_` that is no real port.
  static constexpr int32_t kControlPort = -1;

  int DeviceOf(NodeId id) const { return graph_.nodes[id].placement.device; }

  void CutEdges() {
    for (StepNode& node : graph_.nodes) {
      for (StepGraph& body : node.bodies)
        Partitioner(devices_, body).Run(node.placement.device);
    }
    const NodeId end = graph_.size();
    for (NodeId id = 0; id < end; ++id) CutEdgesTo(id);
  }

  void CutEdgesTo(NodeId id) {
    std::vector<Endpoint> inputs = graph_.nodes[id].inputs;
    for (Endpoint& input : inputs) input = OnDevice(input, DeviceOf(id));
    std::vector<NodeId> controls;
    for (const NodeId control : std::vector(graph_.nodes[id].control_inputs)) {
      // Constants are there from the start, and so are most steps' feeds.
      const StepNode::Kind kind = graph_.nodes[control].kind;
      if (kind == StepNode::Kind::kKernel ||
          (kind == StepNode::Kind::kFeed && graph_.awaits_feeds))
        controls.push_back(
            OnDevice({control, kControlPort}, DeviceOf(id)).node);
    }
    graph_.nodes[id].inputs = std::move(inputs);
    graph_.nodes[id].control_inputs = std::move(controls);
  }

  Endpoint OnDevice(Endpoint tensor, int device) {
    if (DeviceOf(tensor.node) == device) return tensor;
    const auto [arrival, is_new] = arrivals_.try_emplace({tensor, device});
    if (is_new) {
      const std::string edge = absl::StrCat(
          tensor.port == kControlPort ? "done" : absl::StrCat(tensor.port),
          "_to_", device);
      arrival->second = graph_.ConstantOf(tensor) != nullptr
                            ? CopyConstant(tensor.node, edge)
                            : Transfer(tensor, device, edge);
      graph_.nodes[arrival->second.node].placement = {
          device, "it is on the device of its readers"};
    }
    return arrival->second;
  }

  Endpoint CopyConstant(NodeId id, std::string_view edge) {
    graph_.nodes[id].removal_reason = "the devices that read it have their own";
    return graph_.AddConstant(id, absl::StrCat("copy_", edge),
                              graph_.nodes[id].value);
  }

  // An empty tensor that comes when the node is done, and is dead if that is.
  Endpoint Signal(NodeId id, std::string_view edge) {
    const Tensor empty = Tensor::Vector<float>({});
    const Endpoint signal =
        graph_.AddKernel(id, edge, "Const",
                         {{"dtype", empty.dtype()}, {"value", Literal(empty)}},
                         {}, {{empty.dtype(), empty.shape()}});
    graph_.nodes[signal.node].control_inputs = {id};
    graph_.nodes[signal.node].is_transfer = true;
    return signal;
  }

  Endpoint Transfer(Endpoint tensor, int device, std::string_view edge) {
    const NodeId producer = tensor.node;
    if (tensor.port == kControlPort) tensor = Signal(producer, edge);
    const TensorType type = graph_.TypeOf(tensor);
    const Attrs attrs = {
        {"T", type.dtype},
        {"tensor_name", absl::StrCat(graph_.nodes[producer].name, ":", edge)},
        {"send_device", devices_[DeviceOf(producer)].name},
        {"recv_device", devices_[device].name}};
    for (const auto& [role, op] :
         {std::pair("send_", "_Send"), std::pair("recv_", "_Recv")}) {
      tensor = graph_.AddKernel(producer, absl::StrCat(role, edge), "Identity",
                                attrs, {tensor}, {type});
      graph_.nodes[tensor.node].shown_op = op;
      graph_.nodes[tensor.node].is_transfer = true;
    }
    return tensor;
  }

  const absl::Span<const Device> devices_;
  StepGraph& graph_;
  // A tensor crosses to a device once, however many read it there.
  absl::flat_hash_map<std::pair<Endpoint, int>, Endpoint> arrivals_;
};

}  // namespace

void Partition(absl::Span<const Device> devices, StepGraph& graph) {
  if (devices.size() > 1) Partitioner(devices, graph).Run(std::nullopt);
}

void PartitionResident(absl::Span<const Device> devices,
                       absl::Span<const int> feed_devices, StepGraph& graph) {
  Partitioner(devices, graph).RunResident(feed_devices);
}

}  // namespace stepscope
