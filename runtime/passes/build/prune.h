// Turns a Graph into a StepGraph: cuts the graph at the feeds, and keeps the
// nodes that the fetches and targets need.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_PRUNE_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_PRUNE_H_

#include "absl/status/statusor.h"
#include "runtime/graph/graph.h"
#include "runtime/graph/step_signature.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// Checks the kept nodes against their ops' schemas; the other nodes may use ops
// that we lack. Only constants and fed placeholders get shapes. A constant that
// the graph stores in short form is expanded into `allocator`.
//
// Where a node takes the value of an old-style variable, a ReadVariableOp is
// put between them. The back edges of old-style loops stay, for NestFrames.
absl::StatusOr<StepGraph> Prune(const Graph& graph,
                                const StepSignature& signature,
                                Allocator& allocator);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_PRUNE_H_
