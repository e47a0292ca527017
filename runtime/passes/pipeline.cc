#include "runtime/passes/pipeline.h"

#include <optional>

#include "runtime/core/denormal_mode.h"
#include "runtime/passes/fold_constants.h"
#include "runtime/passes/fold_variables.h"
#include "runtime/passes/function_bodies.h"
#include "runtime/passes/fuse_contractions.h"
#include "runtime/passes/infer_shapes.h"
#include "runtime/passes/inline_calls.h"
#include "runtime/passes/nest_frames.h"
#include "runtime/passes/place.h"
#include "runtime/passes/prune.h"
#include "runtime/passes/remove_identities.h"

namespace stepscope {
namespace {

// Both halves recur into branches and loop bodies.
struct Pipeline {
  absl::Span<const Device> devices;
  const PassOptions& options;
  const StepResources& resources;
  int node_budget = kMaxInlinedNodes;

  absl::StatusOr<StepGraph> Build(const Graph& original,
                                  StepSignature signature, int depth) {
    if (depth > kMaxNesting)
      return Unimplemented("branches and loops nest more than ", kMaxNesting,
                           " deep; recursion is not supported");
    RETURN_IF_ERROR(resources.cancellation.status());
    std::optional<Graph> inlined;
    if (original.has_functions()) {
      ASSIGN_OR_RETURN(inlined, InlineCalls(original, signature, node_budget));
    }
    const Graph& graph = inlined ? *inlined : original;
    ASSIGN_OR_RETURN(StepGraph step,
                     Prune(graph, signature, resources.allocator));
    RETURN_IF_ERROR(Place(graph, devices, options, step));
    RETURN_IF_ERROR(AttachFunctionBodies(
        graph,
        [&](const Graph& body, const StepSignature& call) {
          return Build(body, call, depth + 1);
        },
        step));
    RETURN_IF_ERROR(NestFrames(kMaxNesting - depth, step));
    return step;
  }

  absl::Status Optimise(StepGraph& step) const {
    if (options.remove_identities) RemoveIdentities(step);
    if (options.fold_constants) {
      RETURN_IF_ERROR(FoldConstants(options.max_folded_bytes, resources, step));
      // Folding leaves nodes that wait for nothing but constants.
      if (options.remove_identities) RemoveIdentities(step);
    } else {
      InferShapes(step);
    }
    if (options.fuse)
      RETURN_IF_ERROR(FuseContractions(options, resources.allocator, step));
    for (StepNode& node : step.nodes) {
      if (options.fold_constants) PassConstantsIn(step, node);
      for (StepGraph& body : node.bodies) RETURN_IF_ERROR(Optimise(body));
    }
    return absl::OkStatus();
  }
};

}  // namespace

absl::StatusOr<StepGraph> BuildStepGraph(const Graph& graph,
                                         const StepSignature& signature,
                                         absl::Span<const Device> devices,
                                         const PassOptions& options,
                                         const StepResources& resources,
                                         const KernelHost* host) {
  // So that a folded value is the one that the step would have computed.
  const DenormalMode mode(/*flush=*/true);
  Pipeline pipeline{devices, options, resources};
  ASSIGN_OR_RETURN(StepGraph step, pipeline.Build(graph, signature, 0));
  for (const auto [id, port] : step.fetches) {
    if (const DType dtype = step.TypeOf({id, port}).dtype; HoldsObject(dtype)) {
      return Unimplemented("'", step.nodes[id].name, ":", port, "' is a ",
                           dtype,
                           " tensor, which cannot be fetched; fetch a value "
                           "that is read from it");
    }
  }
  if (host != nullptr && options.fold_constants) {
    // So that each use of a variable is seen at first hand.
    if (options.remove_identities) RemoveIdentities(step);
    FoldVariables(*host, resources, step);
  }
  RETURN_IF_ERROR(pipeline.Optimise(step));
  return step;
}

}  // namespace stepscope
