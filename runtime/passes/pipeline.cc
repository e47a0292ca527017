#include "runtime/passes/pipeline.h"

#include "runtime/core/denormal_mode.h"
#include "runtime/passes/fold_constants.h"
#include "runtime/passes/fuse_contractions.h"
#include "runtime/passes/infer_shapes.h"
#include "runtime/passes/place.h"
#include "runtime/passes/prune.h"
#include "runtime/passes/remove_identities.h"

namespace stepscope {

absl::StatusOr<StepGraph> BuildStepGraph(const Graph& graph,
                                         const StepSignature& signature,
                                         absl::Span<const Device> devices,
                                         const PassOptions& options,
                                         const StepResources& resources) {
  // So that a folded value is the one that the step would have computed.
  const DenormalMode mode(/*flush=*/true);
  ASSIGN_OR_RETURN(StepGraph step,
                   Prune(graph, signature, resources.allocator));
  RETURN_IF_ERROR(Place(graph, devices, options, step));
  if (options.remove_identities) RemoveIdentities(step);
  RETURN_IF_ERROR(options.fold_constants
                      ? FoldConstants(options.max_folded_bytes, resources, step)
                      : InferShapes(step));
  // Folding leaves nodes that wait for nothing but constants.
  if (options.remove_identities && options.fold_constants)
    RemoveIdentities(step);
  if (options.fuse)
    RETURN_IF_ERROR(FuseContractions(options, resources.allocator, step));
  return step;
}

}  // namespace stepscope
