// Mixed precision: gives the nodes that narrow_nodes.h chooses a 16-bit dtype,
// and puts a Cast wherever a tensor passes between them and other nodes. Feeds,
// fetches and variables keep their dtypes. A compiled region fuses the casts
// into their neighbours.

#ifndef STEPSCOPE_RUNTIME_PASSES_PRECISION_MIX_PRECISION_H_
#define STEPSCOPE_RUNTIME_PASSES_PRECISION_MIX_PRECISION_H_

#include "runtime/devices/device.h"
#include "runtime/passes/ir/step_graph.h"
#include "runtime/passes/pass_options.h"

namespace stepscope {

// Constants are rounded here, with `resources`.
absl::Status MixPrecision(MixedPrecision mixed,
                          absl::Span<const Device> devices,
                          const StepResources& resources, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PRECISION_MIX_PRECISION_H_
