// Finds all the ops that a step needs and that we lack, so that the user learns
// of them at once.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_MISSING_OPS_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_MISSING_OPS_H_

#include "runtime/graph/graph.h"
#include "runtime/ops/registry.h"

namespace stepscope {

// Null for our internal ops too, which no graph may name, apart from those that
// stock masters send.
const Op* FindUserOp(std::string_view name);

// UNIMPLEMENTED unless we have the op of each of these nodes, and of all that
// their branches and loop bodies need.
absl::Status CheckOpsExist(const Graph& graph, absl::Span<const NodeId> nodes);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_MISSING_OPS_H_
