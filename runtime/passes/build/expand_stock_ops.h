// Takes apart the ops, such as _FusedMatMul, that TensorFlow's optimiser makes
// before a stock master or client sends a graph. We have no kernels for them,
// and our own passes can fuse the parts again.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_EXPAND_STOCK_OPS_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_EXPAND_STOCK_OPS_H_

#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/graph/graph.h"

namespace stepscope {

// Whether ExpandStockOps takes this op apart.
bool IsExpandedStockOp(std::string_view op);

// Returns nothing if the graph has no such op. The last part of each node keeps
// the node's name, so that its readers and fetches stay valid.
absl::StatusOr<std::optional<Graph>> ExpandStockOps(const Graph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_EXPAND_STOCK_OPS_H_
