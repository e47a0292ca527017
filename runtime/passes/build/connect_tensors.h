// Applies a callable's tensor connections to the graph.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_CONNECT_TENSORS_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_CONNECT_TENSORS_H_

#include "absl/status/statusor.h"
#include "runtime/graph/graph.h"
#include "runtime/graph/step_signature.h"

namespace stepscope {

// A copy of the graph in which the readers of each connection's `to` read its
// `from`. So do the fetches in `signature`, which is left with no connections.
absl::StatusOr<Graph> ConnectTensors(const Graph& graph,
                                     StepSignature& signature);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_CONNECT_TENSORS_H_
