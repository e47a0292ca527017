// The passes, in order.

#ifndef STEPSCOPE_RUNTIME_PASSES_PIPELINE_H_
#define STEPSCOPE_RUNTIME_PASSES_PIPELINE_H_

#include "absl/status/statusor.h"
#include "runtime/devices/device.h"
#include "runtime/graph/step_signature.h"
#include "runtime/passes/ir/step_graph.h"
#include "runtime/passes/pass_options.h"

namespace stepscope {

class ResourceHomes;

// What a session has kept from its earlier steps. All are optional.
struct SessionMemory {
  // The variables there that the step only reads are folded.
  const KernelHost* variables = nullptr;
  ResourceHomes* homes = nullptr;
  // The plan is then only for feeds of these shapes.
  absl::Span<const Shape> feed_shapes;
  // Whether the fetches stay in the process, and so may be resources or
  // variants.
  bool keeps_fetches = false;
};

// Inlines, prunes, places, nests loops, optimises and lowers. Folding runs
// kernels with `resources`. The result is still to be partitioned.
absl::StatusOr<StepGraph> BuildStepGraph(const Graph& graph,
                                         const StepSignature& signature,
                                         absl::Span<const Device> devices,
                                         const PassOptions& options,
                                         const StepResources& resources,
                                         const SessionMemory& memory = {});

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PIPELINE_H_
