#include "runtime/passes/pipeline.h"

#include <algorithm>
#include <optional>

#include "runtime/core/denormal_mode.h"
#include "runtime/passes/build/front_end.h"
#include "runtime/passes/build/function_bodies.h"
#include "runtime/passes/build/inline_calls.h"
#include "runtime/passes/build/insert_watches.h"
#include "runtime/passes/build/nest_frames.h"
#include "runtime/passes/build/order_iterator_reads.h"
#include "runtime/passes/fuse/expose_elementwise.h"
#include "runtime/passes/fuse/flatten_matmuls.h"
#include "runtime/passes/fuse/fuse_attention.h"
#include "runtime/passes/fuse/fuse_contractions.h"
#include "runtime/passes/fuse/fuse_elementwise.h"
#include "runtime/passes/fuse/fuse_layer_norms.h"
#include "runtime/passes/fuse/fuse_small_ops.h"
#include "runtime/passes/ir/infer_shapes.h"
#include "runtime/passes/loops/count_iterations.h"
#include "runtime/passes/loops/raise_loops.h"
#include "runtime/passes/precision/choose_methods.h"
#include "runtime/passes/precision/mix_precision.h"
#include "runtime/passes/simplify/delay_updates.h"
#include "runtime/passes/simplify/fold_constants.h"
#include "runtime/passes/simplify/fold_variables.h"
#include "runtime/passes/simplify/merge_duplicates.h"
#include "runtime/passes/simplify/move_channels_last.h"
#include "runtime/passes/simplify/remove_dead_branches.h"
#include "runtime/passes/simplify/remove_identities.h"
#include "runtime/passes/simplify/simplify_arithmetic.h"
#include "runtime/passes/simplify/strip_checks.h"

namespace stepscope {
namespace {

// Deciding one conditional may make the predicate of the next constant.
constexpr int kMaxFoldingRounds = 8;

// Build is stage 1 and Optimise is stage 2. Each calls itself for the bodies of
// branches and loops.
struct Pipeline {
  absl::Span<const Device> devices;
  const PassOptions& options;
  const StepResources& resources;
  ResourceHomes* homes;
  bool is_watched;
  int node_budget = kMaxInlinedNodes;

  absl::StatusOr<StepGraph> Build(const Graph& original,
                                  StepSignature signature, int depth) {
    if (depth > kMaxNesting)
      return Unimplemented("branches and loops nest more than ", kMaxNesting,
                           " deep; recursion is not supported");
    RETURN_IF_ERROR(resources.cancellation.status());
    const auto inline_calls =
        [&](const Graph& graph,
            StepSignature& names) -> absl::StatusOr<std::optional<Graph>> {
      if (!graph.has_functions()) return std::nullopt;
      // A body is a graph of one call, which must be opened in any case.
      const int levels =
          options.inline_calls ? kMaxInlinedNodes : std::min(depth, 1);
      return InlineCalls(graph, names, levels, node_budget,
                         /*prunes_branches=*/!is_watched);
    };
    const FrontEnd front_end = {devices, options, resources.allocator, homes};
    ASSIGN_OR_RETURN(PlacedStep placed,
                     front_end.Run(original, signature, inline_calls));
    StepGraph step = std::move(placed.step);
    RETURN_IF_ERROR(AttachFunctionBodies(
        placed.graph(),
        [&](const Graph& body, const StepSignature& call) {
          return Build(body, call, depth + 1);
        },
        step));
    RETURN_IF_ERROR(NestFrames(kMaxNesting - depth, step));
    return step;
  }

  void RemoveAllIdentities(StepGraph& step) const {
    RemoveIdentities(options, step);
    for (StepNode& node : step.nodes) {
      for (StepGraph& body : node.bodies) RemoveAllIdentities(body);
    }
  }

  absl::Status Fold(StepGraph& step) const {
    for (int round = 0; round < kMaxFoldingRounds; ++round) {
      RemoveIdentities(options, step);
      if (options.fold_constants)
        RETURN_IF_ERROR(FoldConstants(options, resources, step));
      if (!options.remove_dead_branches || !RemoveDeadBranches(step)) break;
    }
    // Folding leaves nodes that wait for nothing but constants.
    RemoveIdentities(options, step);
    return absl::OkStatus();
  }

  absl::Status Optimise(StepGraph& step) const {
    RETURN_IF_ERROR(Fold(step));
    OrderIteratorReads(step);
    if (options.move_channels_last) MoveChannelsLast(step);
    InferShapes(step);
    if (options.simplify_arithmetic) SimplifyArithmetic(step);
    if (options.merge_duplicates) MergeDuplicates(step);
    if (options.fuse && options.fuse_layer_norms) FuseLayerNorms(step);
    if (options.fuse && options.fuse_attention) FuseAttention(devices, step);
    if (options.fuse && options.flatten_matmuls)
      FlattenMatMuls(devices, resources, step);
    if (options.fuse) RETURN_IF_ERROR(FuseContractions(options, step));
    RETURN_IF_ERROR(
        MixPrecision(options.mixed_precision, devices, resources, step));
    if (options.fuse_elementwise && options.fuse_small_ops)
      FuseSmallOps(devices, resources, step);
    if (options.fuse_elementwise) {
      ExposeElementwise(devices, step);
      FuseElementwise(devices, step);
    }
    if (options.remove_identities) DelayUpdates(devices, step);
    ChooseMethods(options, devices, step);
    for (StepNode& node : step.nodes) {
      if (options.fold_constants) PassConstantsIn(step, node);
      for (StepGraph& body : node.bodies) RETURN_IF_ERROR(Optimise(body));
      if (options.optimise_loops) CountIterations(devices, step, node);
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
                                         const SessionMemory& memory) {
  // So that a folded value is the one that the step would have computed.
  const DenormalMode mode(/*flush=*/true);
  Pipeline pipeline{devices, options, resources, memory.homes,
                    !signature.watches.empty()};
  ASSIGN_OR_RETURN(StepGraph step, pipeline.Build(graph, signature, 0));
  for (const auto [id, port] : step.fetches) {
    if (const DType dtype = step.TypeOf({id, port}).dtype;
        HoldsObject(dtype) && !memory.keeps_fetches) {
      return Unimplemented("'", step.nodes[id].name, ":", port, "' is a ",
                           dtype,
                           " tensor, which cannot be fetched; fetch a value "
                           "that is read from it");
    }
  }
  for (size_t i = 0; i < memory.feed_shapes.size(); ++i)
    step.nodes[step.feeds[i]].outputs[0].shape = memory.feed_shapes[i];
  if (memory.place_again) memory.place_again(step);
  step.awaits_feeds = signature.is_partial;
  // A watch may be on one of the nodes that this removes.
  if (options.optimise_loops && !pipeline.is_watched) RaiseLoops(step);
  if (options.strip_checks) StripChecks(step);
  InsertWatches(signature.watches, step);
  if (memory.variables != nullptr && options.fold_constants &&
      memory.variable_use != VariableUse::kNothing) {
    // So that each use of a variable is seen at first hand.
    pipeline.RemoveAllIdentities(step);
    FoldVariables(*memory.variables, memory.variable_use, resources, step);
  }
  RETURN_IF_ERROR(pipeline.Optimise(step));
  return step;
}

}  // namespace stepscope
