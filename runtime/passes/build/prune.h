// Cuts the graph at the feeds, and keeps what the fetches and targets need.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_PRUNE_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_PRUNE_H_

#include "absl/status/statusor.h"
#include "runtime/graph/graph.h"
#include "runtime/graph/step_signature.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// Checks the kept nodes, and only those, against their ops' schemas. The shapes
// of the result are unknown, but for constants and fed placeholders. Constants
// that were stored short are expanded into `allocator`. A node that takes the
// value of an old-style variable gets one that reads it. The back edges of
// old-style loops stay, for NestFrames.
absl::StatusOr<StepGraph> Prune(const Graph& graph,
                                const StepSignature& signature,
                                Allocator& allocator);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_PRUNE_H_
