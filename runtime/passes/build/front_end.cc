#include "runtime/passes/build/front_end.h"

#include <utility>

#include "runtime/passes/build/alias_variables.h"
#include "runtime/passes/build/connect_tensors.h"
#include "runtime/passes/build/expand_stock_ops.h"
#include "runtime/passes/build/prune.h"

namespace stepscope {

absl::StatusOr<PlacedStep> FrontEnd::Run(const Graph& graph,
                                         StepSignature& signature,
                                         OpenFunctions open_functions) const {
  PlacedStep placed = {.original = graph};
  const auto adopt = [&](absl::StatusOr<std::optional<Graph>> rewritten) {
    RETURN_IF_ERROR(rewritten.status());
    if (rewritten->has_value()) placed.rewritten = *std::move(rewritten);
    return absl::OkStatus();
  };
  if (!signature.connections.empty())
    RETURN_IF_ERROR(adopt(ConnectTensors(graph, signature)));
  RETURN_IF_ERROR(adopt(open_functions(placed.graph(), signature)));
  RETURN_IF_ERROR(adopt(ExpandStockOps(placed.graph())));

  ASSIGN_OR_RETURN(placed.step, Prune(placed.graph(), signature, allocator));
  if (aliases_variables) AliasVariables(signature.is_partial, placed.step);
  RETURN_IF_ERROR(Place(placed.graph(), devices, options, homes, placed.step));
  return placed;
}

}  // namespace stepscope
