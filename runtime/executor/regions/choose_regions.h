// Decides which nodes of a partitioned graph go into which GPU region. A region
// is convex: no path leaves it and comes back, so it can run as one node. It
// includes its own uploads and downloads.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_CHOOSE_REGIONS_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_CHOOSE_REGIONS_H_

#include <vector>

#include "runtime/devices/device.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

struct RegionChoice {
  static constexpr int kNone = -1;

  // For each node its region, counted from 0, or kNone.
  std::vector<int> region_of;
  // The GPU of each region, as an index into the devices.
  std::vector<int> devices;
  // All nodes in dependency order, with each region's members side by side.
  std::vector<NodeId> order;
  // The GPU nodes that no region can hold, because they cannot be lowered.
  std::vector<NodeId> refused;
};

// Whether the node does more than name, read, assign or pass on a tensor.
bool Computes(const StepNode& node);

// A region has at least `least_computing` nodes for which Computes holds. This
// does not look into the bodies of branches and loops.
RegionChoice ChooseRegions(const StepGraph& graph,
                           absl::Span<const Device> devices,
                           int least_computing);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_CHOOSE_REGIONS_H_
