#include "runtime/passes/place/place.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/strip.h"
#include "runtime/devices/gpu/gpu.h"
#include "runtime/devices/work/device_array.h"
#include "runtime/graph/device_name.h"
#include "runtime/graph/node_error.h"
#include "runtime/ops/traits_of.h"
#include "runtime/passes/ir/op_names.h"
#include "runtime/passes/place/gpu_choice.h"
#include "runtime/passes/place/pins.h"

namespace stepscope {
namespace {

// Nodes that must share a device, because a `_class` attribute of one says
// "loc:@" and the name of another.
class ColocationGroups {
 public:
  ColocationGroups(const Graph& graph, const std::vector<NodeId>& nodes)
      : leaders_(graph.size()), is_grouped_(graph.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
    for (const NodeId id : nodes) {
      const AttrValue* classes = graph[id].attrs.Find("_class");
      if (classes == nullptr) continue;
      for (std::string_view other : classes->values<std::string>()) {
        // Freezing a graph leaves such references to the nodes that it removed.
        const std::optional<NodeId> other_id =
            absl::ConsumePrefix(&other, "loc:@") ? graph.FindNode(other)
                                                 : std::nullopt;
        if (other_id) Join(id, *other_id);
      }
    }
  }

  NodeId LeaderOf(NodeId id) {
    while (leaders_[id] != id) id = leaders_[id] = leaders_[leaders_[id]];
    return id;
  }

  // The leader of `other` leads both.
  void Join(NodeId id, NodeId other) {
    leaders_[LeaderOf(id)] = LeaderOf(other);
    is_grouped_[id] = is_grouped_[other] = true;
  }

  bool IsAlone(NodeId id) const { return !is_grouped_[id]; }

 private:
  std::vector<NodeId> leaders_;
  std::vector<bool> is_grouped_;
};

struct Request {
  DeviceName wanted;
  // The first member of the group that asked for anything.
  NodeId asker;
  std::optional<int> device;
  bool soft = false;
  // The member whose device in an earlier plan overrules all requests.
  std::optional<NodeId> settled;
};

bool IsHandle(const TensorType& type) {
  return type.dtype == DType::kResource || IsReference(type.dtype);
}

// Functions and conditionals may take handles from several devices.
bool StaysBesideHandles(const Node& node) {
  return node.op != op_names::kIdentityN && !node.NamesFunctions();
}

// Whether the op's own arguments make or use a variable, a table or a queue.
bool DeclaresHandle(const Op& op) {
  const auto is_handle = [](const ArgumentSchema& argument) {
    return argument.is_reference || argument.dtype == DType::kResource;
  };
  return std::ranges::any_of(op.schema.inputs, is_handle) ||
         std::ranges::any_of(op.schema.outputs, is_handle);
}

// Empty if it can run there.
std::string WhyNotOnGpu(const StepGraph& step, const StepNode& node) {
  if (node.op != nullptr) {
    GpuChoice choice = ChooseGpuKernel(step, node);
    return choice.is_possible() ? "" : std::move(choice.refusal);
  }
  const DType dtype = Dereferenced(node.outputs[0].dtype);
  return kGpuTypes.Contains(dtype) || HoldsObject(dtype)
             ? ""
             : absl::StrCat("a GPU has no kernels for ", dtype);
}

// The first part of its name in which a device fails a request.
std::string WhyRefused(const DeviceName& wanted, const DeviceName& device) {
  std::string why;
  const auto compare = [&](std::string_view part, const auto& asked,
                           const auto& has) {
    if (why.empty() && asked && asked != has)
      why = absl::StrCat("its ", part, " is ", *has, ", not ", *asked);
  };
  compare("job", wanted.job, device.job);
  compare("replica", wanted.replica, device.replica);
  compare("task", wanted.task, device.task);
  compare("type", wanted.type, device.type);
  compare("index", wanted.index, device.index);
  return why;
}

class Placer {
 public:
  Placer(const Graph& graph, absl::Span<const Device> devices,
         const PassOptions& options, const std::vector<NodeId>& nodes)
      : graph_(graph), soft_(options.soft_placement), groups_(graph, nodes) {
    for (const Device& device : devices) {
      devices_.push_back(*DeviceName::Parse(device.name));
      const std::string& why = why_skipped_.emplace_back(
          device.gpu != nullptr ? device.gpu->why_skipped() : "");
      if (!why.empty()) absl::StrAppend(&skipped_, "; ", why);
      has_gpu_ |= device.is_gpu() && why.empty();
    }
    // A pin to a missing device is an error, or else does nothing at all.
    pins_ = soft_ == SoftPlacement::kOff
                ? options.pins
                : PinsToDevices(options.pins, devices_);
  }

  // A variable that the CPU must update is better kept there. The nodes of
  // other steps count too, since it will not move. Comes after JoinHandles.
  void KeepHandlesOnCpu(const std::vector<NodeId>& nodes,
                        const StepGraph& step) {
    if (!has_gpu_) return;
    for (const StepNode& node : step.nodes) {
      if (node.op != nullptr && DeclaresHandle(*node.op) &&
          !WhyNotOnGpu(step, node).empty())
        kept_on_cpu_.try_emplace(groups_.LeaderOf(node.origin), node.origin);
    }
    for (const NodeId id : nodes) {
      const Op* op = handles_.contains(id) ? FindOp(graph_[id].op) : nullptr;
      if (op != nullptr && DeclaresHandle(*op) &&
          FindGpuKernel(op->name) == nullptr)
        kept_on_cpu_.try_emplace(groups_.LeaderOf(id), id);
    }
  }

  // Moves a node that cannot run on its GPU to the CPU.
  absl::Status FallBack(const StepGraph& step, StepNode& node) {
    if (node.Has(op_traits::kCollective))
      node.attrs.Set("_member", devices_[node.placement.device].ToString());
    if (!has_gpu_) return absl::OkStatus();
    const bool is_on_gpu = devices_[node.placement.device].type == "GPU";
    const Request* request = RequestOf(node.origin);
    if (!is_on_gpu && request != nullptr) return absl::OkStatus();
    const std::string why = WhyNotOnGpu(step, node);
    if (why.empty()) return absl::OkStatus();
    const std::string& own = OwnRequest(node.origin);
    const bool insists =
        is_on_gpu && node.op != nullptr &&
        !node.Has(op_traits::kCollective | op_traits::kTransfer) &&
        DeviceName::Parse(own)->type == "GPU";
    if (insists && soft_ == SoftPlacement::kOff)
      return InvalidArgument("it asks for ", own, ", but ", why,
                             "; set allow_soft_placement");
    DeviceName cpu = devices_[node.placement.device];
    cpu.type = "CPU";
    cpu.index.reset();
    node.placement = {
        request != nullptr ? FirstMatch(cpu).value_or(0) : 0,
        absl::StrCat(insists ? "placed softly" : "on the CPU", ": ", why),
        insists};
    return absl::OkStatus();
  }

  absl::Status AddRequest(NodeId id) {
    const std::string& own = OwnRequest(id);
    if (own.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const DeviceName wanted, DeviceName::Parse(own));
    Request& request =
        requests_.try_emplace(groups_.LeaderOf(id), Request{wanted, id})
            .first->second;
    if (const std::optional<DeviceName> merged =
            request.wanted.MergedWith(wanted)) {
      request.wanted = *merged;
    } else if (soft_ == SoftPlacement::kOff) {
      return InvalidArgument("it asks for ", own, ", but is colocated with '",
                             graph_[request.asker].name,
                             "', whose group asks for ",
                             request.wanted.ToString(),
                             "; set allow_soft_placement to let one give way");
    }
    return absl::OkStatus();
  }

  // Comes after every node's AddRequest, and before any ChooseDevice.
  void JoinHandles(NodeId id) {
    if (devices_.size() == 1 && requests_.empty()) return;
    if (!StaysBesideHandles(graph_[id])) return;
    for (const Endpoint input : graph_[id].inputs) {
      if (!GivesHandle(input)) continue;
      handles_.try_emplace(id, input.node);
      auto own = requests_.extract(groups_.LeaderOf(id));
      groups_.Join(id, input.node);
      if (own.empty()) continue;
      DeviceName& wanted =
          requests_.try_emplace(groups_.LeaderOf(id), own.mapped())
              .first->second.wanted;
      wanted = wanted.MergedWith(own.mapped().wanted).value_or(wanted);
    }
  }

  absl::Status ChooseDevice(NodeId id) {
    Request* request = RequestOf(id);
    if (request == nullptr || request->device) return absl::OkStatus();
    request->device = BestMatch(id, request->wanted);
    if (request->device) return absl::OkStatus();

    request->soft = true;
    DeviceName task = request->wanted;
    task.type.reset();
    task.index.reset();
    if (soft_ != SoftPlacement::kOff) request->device = BestMatch(id, task);
    if (soft_ == SoftPlacement::kAnywhere)
      request->device = request->device ? request->device : BestMatch(id, {});
    if (request->device) return absl::OkStatus();

    std::string message =
        absl::StrCat("it must run on ", request->wanted.ToString());
    if (request->asker != id)
      absl::StrAppend(&message, " with '", graph_[request->asker].name, "'");
    absl::StrAppend(&message, ", which none of the session's devices matches");
    if (FirstMatch(task)) {
      absl::StrAppend(
          &message, "; set allow_soft_placement",
          request->wanted.type == "CPU" ? ", or raise device_count" : "");
    }
    for (size_t i = 0; i < devices_.size(); ++i)
      absl::StrAppend(&message, "\n  ", devices_[i].ToString(), ": ",
                      why_skipped_[i].empty()
                          ? WhyRefused(request->wanted, devices_[i])
                          : why_skipped_[i]);
    return absl::InvalidArgumentError(message);
  }

  // For a node that makes a variable, a table or a queue.
  void Settle(NodeId id, ResourceHomes& homes) {
    const Request* request = RequestOf(id);
    const int chosen =
        request != nullptr ? *request->device : *BestMatch(id, {});
    const bool is_unrequested = IsOnUnrequestedGpu(id, chosen);
    if (is_unrequested && homes.LeavesFree(graph_[id].name)) return;
    const int home = homes.Settle(graph_[id].name, chosen);
    if (is_unrequested) held_groups_.insert(groups_.LeaderOf(id));
    if (home == chosen) return;
    if (!why_skipped_[home].empty()) return homes.Move(graph_[id].name, chosen);
    Request& moved =
        requests_.try_emplace(groups_.LeaderOf(id), Request{{}, id})
            .first->second;
    moved.device = home;
    moved.settled = id;
  }

  Placement PlacementOf(NodeId id) {
    const Request* request = RequestOf(id);
    if (request == nullptr) return Unrequested(id);
    const std::string& own = OwnRequest(id);
    const int device = *request->device;
    const bool own_is_met = DeviceName::Parse(own)->Matches(devices_[device]);
    if (request->settled) {
      return {
          device,
          absl::StrCat("an earlier plan put '", graph_[*request->settled].name,
                       "' here, and it stays"),
          !own_is_met};
    }
    if (request->soft) {
      return {device,
              absl::StrCat("placed softly: there is no ",
                           request->wanted.ToString(), skipped_),
              true};
    }
    if (!own.empty() && own_is_met)
      return {device, absl::StrCat(&own == &graph_[id].device ? "asked for "
                                                              : "pinned to ",
                                   own)};
    if (const auto handle = handles_.find(id); handle != handles_.end()) {
      return {device,
              absl::StrCat("it uses '", graph_[handle->second].name,
                           "', which is here",
                           own_is_met ? ""
                                      : absl::StrCat(", so its request for ",
                                                     own, " is overruled")),
              !own_is_met};
    }
    return {
        device,
        absl::StrCat(own_is_met ? "" : "placed softly: ", "colocated with '",
                     graph_[request->asker].name, "', whose group asked for ",
                     request->wanted.ToString()),
        !own_is_met};
  }

  // See Placement::unrequested_group.
  NodeId UnrequestedGroup(const StepNode& node) {
    const NodeId leader = groups_.LeaderOf(node.origin);
    return IsOnUnrequestedGpu(node.origin, node.placement.device) &&
                   !held_groups_.contains(leader)
               ? leader
               : -1;
  }

 private:
  bool IsOnUnrequestedGpu(NodeId id, int device) {
    if (devices_[device].type != "GPU") return false;
    const Request* request = RequestOf(id);
    return request == nullptr ||
           !(request->settled || request->wanted.type == "GPU" ||
             (request->wanted.index && !request->soft));
  }

  Placement Unrequested(NodeId id) {
    if (!has_gpu_)
      return {0, "asked for no device, so it is on the first" + skipped_, false,
              groups_.IsAlone(id) && skipped_.empty()};
    const auto kept = kept_on_cpu_.find(groups_.LeaderOf(id));
    if (kept == kept_on_cpu_.end())
      return {*BestMatch(id, {}),
              "asked for no device, so it is on the first GPU" + skipped_};
    const Node& holder = graph_[kept->second];
    return {0, absl::StrCat("on the CPU with '", holder.name, "' (", holder.op,
                            "), which cannot run on a GPU")};
  }

  std::optional<int> BestMatch(NodeId id, const DeviceName& wanted) {
    if (!has_gpu_ || wanted.type || kept_on_cpu_.contains(groups_.LeaderOf(id)))
      return FirstMatch(wanted);
    DeviceName gpu = wanted;
    gpu.type = "GPU";
    const std::optional<int> found = FirstMatch(gpu);
    return found ? found : FirstMatch(wanted);
  }

  // That of the longest pinned scope around the node, or else the graph's.
  const std::string& OwnRequest(NodeId id) const {
    const auto* pin = FindPin(pins_, graph_[id].name);
    return pin != nullptr ? pin->second : graph_[id].device;
  }

  // The arguments of a body say nothing of where a resource is.
  bool GivesHandle(Endpoint tensor) {
    const auto [types, is_new] = output_types_.try_emplace(tensor.node);
    const Node& node = graph_[tensor.node];
    if (const Op* op =
            is_new && !MustBeFed(node.op) ? FindOp(node.op) : nullptr)
      types->second =
          op->schema.OutputTypes(node.attrs).value_or(std::vector<DType>());
    return tensor.port < std::ssize(types->second) &&
           IsHandle({types->second[tensor.port]});
  }

  Request* RequestOf(NodeId id) {
    const auto found = requests_.find(groups_.LeaderOf(id));
    return found != requests_.end() ? &found->second : nullptr;
  }

  std::optional<int> FirstMatch(const DeviceName& wanted) const {
    for (int index = 0; index < std::ssize(devices_); ++index) {
      if (wanted.Matches(devices_[index]) && why_skipped_[index].empty())
        return index;
    }
    return std::nullopt;
  }

  const Graph& graph_;
  Pins pins_;
  const SoftPlacement soft_;
  ColocationGroups groups_;
  std::vector<DeviceName> devices_;
  // For each device, why it cannot be used, or else nothing. `skipped_` has all
  // those reasons, each after a semicolon.
  std::vector<std::string> why_skipped_;
  std::string skipped_;
  bool has_gpu_ = false;
  // Both by the group's leader. The first has the member that cannot run on a
  // GPU.
  absl::flat_hash_map<NodeId, NodeId> kept_on_cpu_;
  absl::flat_hash_map<NodeId, Request> requests_;
  // The first handle that each node takes.
  absl::flat_hash_map<NodeId, NodeId> handles_;
  absl::flat_hash_map<NodeId, std::vector<DType>> output_types_;
  // The leaders of the groups that an earlier plan's request holds on a GPU.
  absl::flat_hash_set<NodeId> held_groups_;
};

}  // namespace

absl::Status Place(const Graph& graph, absl::Span<const Device> devices,
                   const PassOptions& options, ResourceHomes* homes,
                   StepGraph& step) {
  std::vector<NodeId> nodes;
  if (options.place_pruned_graph) {
    for (const StepNode& node : step.nodes) nodes.push_back(node.origin);
  } else {
    nodes.resize(graph.size());
    std::iota(nodes.begin(), nodes.end(), 0);
  }
  Placer placer(graph, devices, options, nodes);
  const auto for_every_node = [&](auto phase) {
    for (const NodeId id : nodes) {
      if (const absl::Status status = (placer.*phase)(id); !status.ok())
        return NodeError(status, graph[id].name, graph[id].op);
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(for_every_node(&Placer::AddRequest));
  // The step's nodes are in order, so the request of a handle's maker prevails.
  for (const StepNode& node : step.nodes) placer.JoinHandles(node.origin);
  if (!options.place_pruned_graph) {
    for (const NodeId id : nodes) placer.JoinHandles(id);
  }
  placer.KeepHandlesOnCpu(nodes, step);
  RETURN_IF_ERROR(for_every_node(&Placer::ChooseDevice));
  for (const StepNode& node : step.nodes) {
    if (homes != nullptr && node.op != nullptr && node.inputs.empty() &&
        std::ranges::any_of(node.outputs, IsHandle))
      placer.Settle(node.origin, *homes);
  }
  for (StepNode& node : step.nodes) {
    node.placement = placer.PlacementOf(node.origin);
    if (const absl::Status status = placer.FallBack(step, node); !status.ok())
      return NodeError(status, node.name, node.shown_op);
    node.placement.unrequested_group = placer.UnrequestedGroup(node);
    node.placement.is_free &=
        node.op != nullptr && !node.op->stateful &&
        std::ranges::none_of(node.inputs, [&](Endpoint input) {
          return IsHandle(step.TypeOf(input));
        });
  }
  return absl::OkStatus();
}

}  // namespace stepscope
