// Turns a user's graph into the optimised graph of one step. Two forms of a
// graph (two IRs) are involved:
//
//   Graph      is what the user gave. Its nodes name their ops, nothing has
//              been checked, and a pass that changes it returns a copy.
//   StepGraph  has only the nodes that one step needs, with checked attributes,
//              dtypes and devices. Passes edit it in place.
//
// Stage 1 (build/, place/) goes from the Graph to a StepGraph that is correct
// but not yet fast. It runs build/front_end.h, and then gives each branch and
// loop a StepGraph of its own. Stage 2 (simplify/, fuse/, precision/) sees only
// the StepGraph, and PassOptions can turn off each of its rewrites.
//
// A cluster's master runs the same front end and then tasks/split_tasks.h,
// which gives each task a Graph. Each task takes its Graph through both stages.

#ifndef STEPSCOPE_RUNTIME_PASSES_PIPELINE_H_
#define STEPSCOPE_RUNTIME_PASSES_PIPELINE_H_

#include <functional>

#include "absl/status/statusor.h"
#include "runtime/devices/device.h"
#include "runtime/graph/step_signature.h"
#include "runtime/passes/ir/step_graph.h"
#include "runtime/passes/pass_options.h"
#include "runtime/passes/variable_use.h"

namespace stepscope {

class ResourceHomes;

// What a session has kept from its earlier steps. Every field may be left out.
struct SessionMemory {
  // If this is set, the plan relies on variables as `variable_use` says.
  const KernelHost* variables = nullptr;
  // If this is set, variables, tables and queues keep their earlier devices.
  ResourceHomes* homes = nullptr;
  // If these are given, the plan is valid only for feeds of these shapes.
  absl::Span<const Shape> feed_shapes;
  // Whether the fetches stay in the process, and so may be resources or
  // variants.
  bool keeps_fetches = false;
  // If this is set, it is called between the two stages, and may move nodes to
  // other devices; see place/place_regions.h.
  std::function<void(StepGraph&)> place_again;
  VariableUse variable_use = VariableUse::kValues;
};

// Runs both stages. Constant folding runs its kernels with `resources`. The
// caller still has to Partition the result among the devices.
absl::StatusOr<StepGraph> BuildStepGraph(const Graph& graph,
                                         const StepSignature& signature,
                                         absl::Span<const Device> devices,
                                         const PassOptions& options,
                                         const StepResources& resources,
                                         const SessionMemory& memory = {});

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PIPELINE_H_
