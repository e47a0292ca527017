#include "runtime/executor/regions/form_regions.h"

#include <algorithm>
#include <map>
#include <utility>

#include "runtime/executor/plan/region_node.h"
#include "runtime/executor/regions/choose_regions.h"
#include "runtime/ops/op_traits.h"
#include "runtime/passes/place/gpu_choice.h"

namespace stepscope {
namespace {

constexpr int kNone = RegionChoice::kNone;

absl::StatusOr<std::unique_ptr<Kernel>> RefuseCpu(const KernelSpec& /*spec*/) {
  return Unimplemented("a region runs only on a GPU");
}

const OpRegistration kOps = {
    OpaqueOp(kRegionOp, "(inputs: Tin) -> (outputs: Tout)",
             "Tin: list(type); Tout: list(type)", RefuseCpu),
};

// A region whose members are being moved into its body.
struct Region {
  StepGraph body;
  // The body's feeds and constants, by the old graph's tensors.
  absl::flat_hash_map<Endpoint, NodeId> imports;
  // The region's ports, by the body's tensors.
  absl::flat_hash_map<Endpoint, int32_t> exports;
  std::vector<std::string> control_edges;
  // Its node in the new graph.
  NodeId id = kNone;
};

// Builds the graph anew, in the order of the choice.
class Wrapper {
 public:
  Wrapper(const RegionChoice& choice, StepGraph& graph)
      : choice_(choice),
        graph_(graph),
        old_(std::exchange(graph.nodes, {})),
        new_ids_(old_.size(), kNone),
        regions_(choice.devices.size()) {}

  void Run() {
    const std::vector<bool> is_needed = ConstantsNeededOutside();
    for (const NodeId id : choice_.order) {
      if (RegionOf(id) != nullptr) {
        AddMember(id);
      } else if (old_[id].kind != StepNode::Kind::kConstant || is_needed[id]) {
        AddOutsider(id);
      }
    }
    for (NodeId& feed : graph_.feeds) feed = new_ids_[feed];
    for (Endpoint& fetch : graph_.fetches) fetch = Outside(fetch);
    for (NodeId& target : graph_.targets) target = OuterNode(target);
    for (Region& region : regions_) Close(region);
  }

 private:
  Region* RegionOf(NodeId id) {
    const int index = choice_.region_of[id];
    return index != kNone ? &regions_[index] : nullptr;
  }

  // A constant that only regions read moves into them.
  std::vector<bool> ConstantsNeededOutside() {
    std::vector<bool> is_needed(old_.size());
    for (NodeId id = 0; id < std::ssize(old_); ++id) {
      if (RegionOf(id) != nullptr) continue;
      for (const Endpoint input : old_[id].inputs) is_needed[input.node] = true;
    }
    for (const Endpoint fetch : graph_.fetches) is_needed[fetch.node] = true;
    for (const NodeId target : graph_.targets) is_needed[target] = true;
    return is_needed;
  }

  // The old node keeps all but its bodies, for the nodes that follow.
  StepNode Take(NodeId id) {
    std::vector<StepGraph> bodies = std::exchange(old_[id].bodies, {});
    StepNode node = old_[id];
    node.bodies = std::move(bodies);
    node.control_inputs.clear();
    return node;
  }

  static NodeId Append(StepNode node, StepGraph& graph) {
    graph.nodes.push_back(std::move(node));
    return graph.size() - 1;
  }

  NodeId OuterNode(NodeId id) {
    const Region* region = RegionOf(id);
    return region != nullptr ? region->id : new_ids_[id];
  }

  // Returns the old graph's tensor as the new graph has it.
  Endpoint Outside(Endpoint tensor) {
    const Endpoint moved = {new_ids_[tensor.node], tensor.port};
    Region* region = RegionOf(tensor.node);
    if (region == nullptr) return moved;
    const auto [port, is_new] = region->exports.try_emplace(
        moved, static_cast<int32_t>(region->exports.size()));
    if (is_new) region->body.fetches.push_back(moved);
    return {region->id, port->second};
  }

  // Returns the old graph's tensor as the region's body has it.
  Endpoint Inside(Endpoint tensor, Region& region) {
    if (RegionOf(tensor.node) == &region)
      return {new_ids_[tensor.node], tensor.port};
    const auto [import, is_new] = region.imports.try_emplace(tensor);
    if (!is_new) return {import->second, 0};
    const StepNode& producer = old_[tensor.node];
    if (producer.kind == StepNode::Kind::kConstant) {
      import->second = Append(producer, region.body);
    } else {
      import->second = Append({.kind = StepNode::Kind::kFeed,
                               .name = producer.name,
                               .shown_op = producer.shown_op,
                               .outputs = {producer.outputs[tensor.port]},
                               .placement = producer.placement},
                              region.body);
      region.body.feeds.push_back(import->second);
      graph_.nodes[region.id].inputs.push_back(Outside(tensor));
    }
    return {import->second, 0};
  }

  void KeepControlEdge(NodeId from, NodeId to, Region& region) {
    region.control_edges.push_back(old_[from].name);
    region.control_edges.push_back(old_[to].name);
  }

  void AddOutsider(NodeId id) {
    StepNode node = Take(id);
    for (Endpoint& input : node.inputs) input = Outside(input);
    for (const NodeId control : old_[id].control_inputs) {
      node.control_inputs.push_back(OuterNode(control));
      if (Region* region = RegionOf(control))
        KeepControlEdge(control, id, *region);
    }
    new_ids_[id] = Append(std::move(node), graph_);
  }

  void AddMember(NodeId id) {
    Region& region = *RegionOf(id);
    if (region.id == kNone) {
      region.id = Append({.placement = {choice_.devices[choice_.region_of[id]]},
                          .op = FindOp(kRegionOp)},
                         graph_);
    }
    StepNode node = Take(id);
    for (Endpoint& input : node.inputs) input = Inside(input, region);
    for (const NodeId control : old_[id].control_inputs) {
      if (RegionOf(control) == &region) {
        node.control_inputs.push_back(new_ids_[control]);
        continue;
      }
      graph_.nodes[region.id].control_inputs.push_back(OuterNode(control));
      KeepControlEdge(control, id, region);
    }
    new_ids_[id] = Append(std::move(node), region.body);
  }

  void Close(Region& region) {
    StepGraph& body = region.body;
    StepNode& node = graph_.nodes[region.id];
    auto main = std::ranges::find_if(body.nodes, Computes);
    if (main == body.nodes.end()) --main;
    node.name = main->name;
    node.shown_op = main->shown_op;

    std::vector<std::string> names;
    std::vector<std::string> ops;
    std::vector<int64_t> ports;
    for (const Endpoint fetch : body.fetches) {
      node.outputs.push_back(body.TypeOf(fetch));
      names.push_back(body.nodes[fetch.node].name);
      ops.push_back(body.nodes[fetch.node].shown_op);
      ports.push_back(fetch.port);
    }
    node.attrs.Set(region_attrs::kOutputNodes, std::move(names));
    node.attrs.Set(region_attrs::kOutputOps, std::move(ops));
    node.attrs.Set(region_attrs::kOutputPorts, std::move(ports));
    node.attrs.Set(region_attrs::kControlEdges,
                   std::move(region.control_edges));
    node.attrs.Set(region_attrs::kIsLast, false);

    const std::vector<int> uses = body.CountUses();
    for (NodeId id = 0; id < body.size(); ++id) {
      if (uses[id] == 0) body.targets.push_back(id);
    }
    node.bodies.push_back(std::move(body));
  }

  const RegionChoice& choice_;
  StepGraph& graph_;
  std::vector<StepNode> old_;
  // For each old node, its id in the new graph or in its region's body.
  std::vector<NodeId> new_ids_;
  std::vector<Region> regions_;
};

int CountNodesWith(OpTraits any, const StepGraph& graph) {
  int count = 0;
  for (const StepNode& node : graph.nodes) {
    count += node.Has(any) ? 1 : 0;
    for (const StepGraph& body : node.bodies)
      count += CountNodesWith(any, body);
  }
  return count;
}

bool UsesGpu(const StepNode& node, absl::Span<const Device> devices) {
  return node.op != nullptr &&
         (devices[node.placement.device].is_gpu() ||
          std::ranges::any_of(node.bodies, [&](const StepGraph& body) {
            return std::ranges::any_of(body.nodes, [&](const StepNode& inner) {
              return UsesGpu(inner, devices);
            });
          }));
}

// Such a node usually runs on the host. If it does launch a kernel, whatever
// reads its result waits for that kernel.
bool OnlyComputesIntegers(const StepGraph& graph, const StepNode& node) {
  return node.bodies.empty() && ChooseGpuKernel(graph, node).only_integers;
}

void MarkLastRegion(absl::Span<const Device> devices, StepGraph& step) {
  StepNode* last = nullptr;
  std::vector<bool> comes_before(step.size());
  for (NodeId id = step.size() - 1; id >= 0; --id) {
    StepNode& node = step.nodes[id];
    if (!comes_before[id]) {
      if (!UsesGpu(node, devices) || OnlyComputesIntegers(step, node)) continue;
      if (last != nullptr || !node.Is(kRegionOp)) return;
      last = &node;
    }
    for (const Endpoint input : node.inputs) comes_before[input.node] = true;
    for (const NodeId control : node.control_inputs)
      comes_before[control] = true;
  }
  if (last != nullptr) last->attrs.Set(region_attrs::kIsLast, true);
}

// Collects the first refused node of each op in `refusals`.
void FormIn(absl::Span<const Device> devices, int least_computing,
            StepGraph& graph, std::map<std::string, std::string>& refusals) {
  const RegionChoice choice = ChooseRegions(graph, devices, least_computing);
  for (const NodeId id : choice.refused)
    refusals.try_emplace(graph.nodes[id].shown_op, graph.nodes[id].name);
  for (NodeId id = 0; id < graph.size(); ++id) {
    StepNode& node = graph.nodes[id];
    // A dataset's function runs in later steps, which do not know this plan.
    if (choice.region_of[id] != kNone || node.Has(op_traits::kOwnsCalls))
      continue;
    for (StepGraph& body : node.bodies)
      FormIn(devices, least_computing, body, refusals);
  }
  if (!choice.devices.empty()) Wrapper(choice, graph).Run();
}

}  // namespace

std::vector<std::string> FormRegions(absl::Span<const Device> devices,
                                     int least_computing, StepGraph& step) {
  // A queue can order two nodes between which the graph has no path.
  if (CountNodesWith(op_traits::kEnqueue, step) > 0 &&
      CountNodesWith(op_traits::kEnqueue | op_traits::kDequeue, step) > 1)
    return {
        "The GPU's nodes are not compiled, because the step fills a queue and "
        "also waits for one."};
  std::map<std::string, std::string> refusals;
  FormIn(devices, least_computing, step, refusals);
  MarkLastRegion(devices, step);
  std::vector<std::string> notes;
  notes.reserve(refusals.size());
  for (const auto& [op, name] : refusals) {
    notes.push_back(absl::StrCat("'", name, "' (", op,
                                 ") cannot be compiled, and runs by itself."));
  }
  return notes;
}

}  // namespace stepscope
