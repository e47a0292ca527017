// The passes with which every plan begins, whether the step runs in one process
// or is split among the tasks of a cluster:
//
//   Graph -> Graph          ConnectTensors, opening functions, ExpandStockOps
//   Graph -> StepGraph      Prune
//   StepGraph -> StepGraph  AliasVariables, Place
//
// pipeline.h and tasks/split_tasks.h each go on from the result.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_FRONT_END_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_FRONT_END_H_

#include <optional>

#include "absl/functional/function_ref.h"
#include "runtime/graph/step_signature.h"
#include "runtime/passes/place/place.h"

namespace stepscope {

// The nodes that a step needs, each with its dtypes and its device.
struct PlacedStep {
  // The graph into which each StepNode::origin of `step` points.
  const Graph& graph() const { return rewritten ? *rewritten : original; }

  const Graph& original;
  // This is empty if no pass had to change the original, which saves a copy.
  std::optional<Graph> rewritten;
  StepGraph step;
};

struct FrontEnd {
  // Replaces the functions that the step needs by their nodes, and may rename
  // the signature's fetches. Returns nothing if it leaves the graph as it is.
  using OpenFunctions = absl::FunctionRef<absl::StatusOr<std::optional<Graph>>(
      const Graph&, StepSignature&)>;

  // Changes `signature` so that its names are those of the result's graph.
  // `graph` must outlive the result.
  absl::StatusOr<PlacedStep> Run(const Graph& graph, StepSignature& signature,
                                 OpenFunctions open_functions) const;

  absl::Span<const Device> devices;
  const PassOptions& options;
  // The constants are expanded into this allocator.
  Allocator& allocator;
  // This may be null; see Place.
  ResourceHomes* homes = nullptr;
  // A cluster's master turns this off, because each task runs the front end
  // again on its own part of the graph.
  bool aliases_variables = true;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_FRONT_END_H_
