// Finds every op that a step needs and that we lack, so that the user gets the
// whole list in one error.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_MISSING_OPS_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_MISSING_OPS_H_

#include "runtime/graph/graph.h"
#include "runtime/ops/registry.h"

namespace stepscope {

// Like FindOp, but also returns null for the internal ops that only our passes
// may create, such as _LayerNorm.
const Op* FindUserOp(std::string_view name);

// The last line of the error below.
inline constexpr std::string_view kMissingOpsRemedy =
    "Feed what those nodes produce, or fetch a tensor that comes before them.";

// Returns UNIMPLEMENTED if we lack the op of one of `nodes`, or of a node that
// their branches and loop bodies need.
absl::Status CheckOpsExist(const Graph& graph, absl::Span<const NodeId> nodes);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_MISSING_OPS_H_
