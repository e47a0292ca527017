// Takes apart the ops that TensorFlow's optimiser fuses before a stock master
// or client sends a graph. Our own passes may then fuse the parts again.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_EXPAND_STOCK_OPS_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_EXPAND_STOCK_OPS_H_

#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/graph/graph.h"

namespace stepscope {

bool IsExpandedStockOp(std::string_view op);

// Nothing if the graph has no such op. The last part keeps the node's name.
absl::StatusOr<std::optional<Graph>> ExpandStockOps(const Graph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_EXPAND_STOCK_OPS_H_
