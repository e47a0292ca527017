#include "runtime/passes/place/place_by_costs.h"

#include <algorithm>

namespace stepscope {
namespace {

// What waking another thread costs, and so what a transfer is taken to.
constexpr int64_t kTransferNanos = 50'000;

// A smaller gain may be noise, and would not repay making the kernels again.
constexpr double kWorthwhileRatio = 0.9;

// A step in which each device runs one node at a time, in the graph's order.
class Schedule {
 public:
  Schedule(const StepGraph& graph, const std::vector<int64_t>& costs,
           int num_devices, bool may_move)
      : graph_(graph),
        devices_(graph.size()),
        ends_(graph.size()),
        idle_from_(num_devices) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      const StepNode& node = graph.nodes[id];
      int& best = devices_[id] = node.placement.device;
      if (node.kind != StepNode::Kind::kKernel) continue;
      int64_t start = Start(node, best);
      for (int device = 0;
           may_move && node.placement.is_free && device < num_devices;
           ++device) {
        if (const int64_t there = Start(node, device); there < start) {
          start = there;
          best = device;
        }
      }
      idle_from_[best] = ends_[id] = start + costs[id];
    }
  }

  int DeviceOf(NodeId id) const { return devices_[id]; }
  double nanos() const {
    return static_cast<double>(std::ranges::max(idle_from_));
  }

 private:
  int64_t Start(const StepNode& node, int device) const {
    int64_t start = idle_from_[device];
    const auto wait_for = [&](NodeId id) {
      const bool crosses = devices_[id] != device &&
                           graph_.nodes[id].kind != StepNode::Kind::kConstant;
      start = std::max(start, ends_[id] + (crosses ? kTransferNanos : 0));
    };
    for (const Endpoint input : node.inputs) wait_for(input.node);
    std::ranges::for_each(node.control_inputs, wait_for);
    return start;
  }

  const StepGraph& graph_;
  std::vector<int> devices_;
  std::vector<int64_t> ends_;
  std::vector<int64_t> idle_from_;
};

}  // namespace

bool PlaceByCosts(const absl::flat_hash_map<std::string_view, int64_t>& nanos,
                  int num_devices, StepGraph& graph) {
  std::vector<int64_t> costs;
  costs.reserve(graph.size());
  for (const StepNode& node : graph.nodes) {
    const auto found = nanos.find(node.name);
    costs.push_back(found != nanos.end() ? found->second : 0);
  }
  const Schedule present(graph, costs, num_devices, /*may_move=*/false);
  const Schedule best(graph, costs, num_devices, /*may_move=*/true);
  if (best.nanos() >= kWorthwhileRatio * present.nanos()) return false;
  for (NodeId id = 0; id < graph.size(); ++id) {
    Placement& placement = graph.nodes[id].placement;
    if (placement.device == best.DeviceOf(id)) continue;
    placement.device = best.DeviceOf(id);
    placement.reason =
        "moved by placement_period: by the measured times it finishes first "
        "here";
  }
  return true;
}

}  // namespace stepscope
