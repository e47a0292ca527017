#include "runtime/passes/place.h"

#include <numeric>
#include <optional>

#include "absl/strings/strip.h"
#include "runtime/graph/device_name.h"
#include "runtime/graph/node_error.h"

namespace stepscope {
namespace {

// Nodes that must share a device, because a `_class` attribute of one says
// "loc:@" and the name of another.
class ColocationGroups {
 public:
  ColocationGroups(const Graph& graph, const std::vector<NodeId>& nodes)
      : leaders_(graph.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
    for (const NodeId id : nodes) {
      const AttrValue* classes = graph[id].attrs.Find("_class");
      if (classes == nullptr) continue;
      for (std::string_view other : classes->values<std::string>()) {
        // Freezing a graph leaves such references to the nodes that it removed.
        const std::optional<NodeId> other_id =
            absl::ConsumePrefix(&other, "loc:@") ? graph.FindNode(other)
                                                 : std::nullopt;
        if (other_id) leaders_[LeaderOf(id)] = LeaderOf(*other_id);
      }
    }
  }

  NodeId LeaderOf(NodeId id) {
    while (leaders_[id] != id) id = leaders_[id] = leaders_[leaders_[id]];
    return id;
  }

 private:
  std::vector<NodeId> leaders_;
};

struct Request {
  DeviceName wanted;
  // The first member of the group that asked for anything.
  NodeId asker;
  std::optional<int> device;
  bool soft = false;
};

class Placer {
 public:
  Placer(const Graph& graph, absl::Span<const Device> devices,
         SoftPlacement soft, const std::vector<NodeId>& nodes)
      : graph_(graph), soft_(soft), groups_(graph, nodes) {
    for (const Device& device : devices)
      devices_.push_back(*DeviceName::Parse(device.name));
  }

  absl::Status AddRequest(NodeId id) {
    if (graph_[id].device.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const DeviceName wanted,
                     DeviceName::Parse(graph_[id].device));
    Request& request =
        requests_.try_emplace(groups_.LeaderOf(id), Request{wanted, id})
            .first->second;
    if (const std::optional<DeviceName> merged =
            request.wanted.MergedWith(wanted)) {
      request.wanted = *merged;
    } else if (soft_ == SoftPlacement::kOff) {
      return InvalidArgument(
          "it asks for ", graph_[id].device, ", but is colocated with '",
          graph_[request.asker].name, "', whose group asks for ",
          request.wanted.ToString(),
          "; set allow_soft_placement to let one give way");
    }
    return absl::OkStatus();
  }

  // Call it once every request is in.
  absl::Status ChooseDevice(NodeId id) {
    Request* request = RequestOf(id);
    if (request == nullptr || request->device) return absl::OkStatus();
    request->device = FirstMatch(request->wanted);
    if (request->device) return absl::OkStatus();

    request->soft = true;
    DeviceName task = request->wanted;
    task.type.reset();
    task.index.reset();
    if (soft_ != SoftPlacement::kOff) request->device = FirstMatch(task);
    if (soft_ == SoftPlacement::kAnywhere)
      request->device = request->device.value_or(0);
    if (request->device) return absl::OkStatus();

    std::string message =
        absl::StrCat("it must run on ", request->wanted.ToString(),
                     ", which none of the session's devices matches:");
    for (const DeviceName& device : devices_)
      absl::StrAppend(&message, " ", device.ToString());
    if (FirstMatch(task)) {
      absl::StrAppend(
          &message, "; set allow_soft_placement",
          request->wanted.type == "CPU" ? ", or raise device_count" : "");
    }
    return absl::InvalidArgumentError(message);
  }

  Placement PlacementOf(NodeId id) {
    const Request* request = RequestOf(id);
    if (request == nullptr)
      return {0, "asked for no device, so it is on the first"};
    const std::string& own = graph_[id].device;
    const int device = *request->device;
    const bool own_is_met = DeviceName::Parse(own)->Matches(devices_[device]);
    if (request->soft) {
      return {device,
              absl::StrCat("placed softly: there is no ",
                           request->wanted.ToString()),
              true};
    }
    if (!own.empty() && own_is_met)
      return {device, absl::StrCat("asked for ", own)};
    return {
        device,
        absl::StrCat(own_is_met ? "" : "placed softly: ", "colocated with '",
                     graph_[request->asker].name, "', whose group asked for ",
                     request->wanted.ToString()),
        !own_is_met};
  }

 private:
  Request* RequestOf(NodeId id) {
    const auto found = requests_.find(groups_.LeaderOf(id));
    return found != requests_.end() ? &found->second : nullptr;
  }

  std::optional<int> FirstMatch(const DeviceName& wanted) const {
    for (int index = 0; index < std::ssize(devices_); ++index) {
      if (wanted.Matches(devices_[index])) return index;
    }
    return std::nullopt;
  }

  const Graph& graph_;
  const SoftPlacement soft_;
  ColocationGroups groups_;
  std::vector<DeviceName> devices_;
  // By the group's leader.
  absl::flat_hash_map<NodeId, Request> requests_;
};

}  // namespace

absl::Status Place(const Graph& graph, absl::Span<const Device> devices,
                   const PassOptions& options, StepGraph& step) {
  std::vector<NodeId> nodes;
  if (options.place_pruned_graph) {
    for (const StepNode& node : step.nodes) nodes.push_back(node.origin);
  } else {
    nodes.resize(graph.size());
    std::iota(nodes.begin(), nodes.end(), 0);
  }
  Placer placer(graph, devices, options.soft_placement, nodes);
  for (const auto phase : {&Placer::AddRequest, &Placer::ChooseDevice}) {
    for (const NodeId id : nodes) {
      if (const absl::Status status = (placer.*phase)(id); !status.ok())
        return NodeError(status, graph[id].name, graph[id].op);
    }
  }
  for (StepNode& node : step.nodes)
    node.placement = placer.PlacementOf(node.origin);
  return absl::OkStatus();
}

}  // namespace stepscope
