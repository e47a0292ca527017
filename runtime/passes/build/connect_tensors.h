// Applies a callable's tensor connections, each of which says that tensor
// `from` takes the place of tensor `to`.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_CONNECT_TENSORS_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_CONNECT_TENSORS_H_

#include "absl/status/statusor.h"
#include "runtime/graph/graph.h"
#include "runtime/graph/step_signature.h"

namespace stepscope {

// Returns a copy of the graph in which the readers of each `to` read its
// `from`. Redirects the fetches of `signature` likewise, and clears its
// connections.
absl::StatusOr<Graph> ConnectTensors(const Graph& graph,
                                     StepSignature& signature);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_CONNECT_TENSORS_H_
