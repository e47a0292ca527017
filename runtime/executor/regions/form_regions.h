// Wraps each run of GPU nodes that can be compiled in a region; see
// plan/region_node.h. It runs after Partition, and also looks into the branches
// and loops that no region can hold.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_FORM_REGIONS_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_FORM_REGIONS_H_

#include <string>
#include <vector>

#include "runtime/devices/device.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// See ChooseRegions for `least_computing`. Returns sentences that tell the user
// which GPU nodes stay outside, and why. The step must wait for no other task
// and no client, because a region starts only once all of its inputs are there.
std::vector<std::string> FormRegions(absl::Span<const Device> devices,
                                     int least_computing, StepGraph& step);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_FORM_REGIONS_H_
