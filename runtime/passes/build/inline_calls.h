// Replaces function calls by their bodies, so that the passes and the scheduler
// see across them, and a trace shows the real nodes.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_INLINE_CALLS_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_INLINE_CALLS_H_

#include "absl/status/statusor.h"
#include "runtime/graph/graph.h"
#include "runtime/graph/step_signature.h"

namespace stepscope {

// How deep calls, branches and loops may nest. A recursive function is refused
// when it reaches this depth.
inline constexpr int kMaxNesting = 64;

// How many nodes all the function calls of one plan may expand to.
inline constexpr int kMaxInlinedNodes = 2'000'000;

// Returns a copy of the graph with the body of each call that the step needs.
// Body nodes are called "CALL/NODE", and their number is subtracted from
// `node_budget`. The call itself becomes an IdentityN of the function's
// results, which also waits for its side effects. A call that is nested inside
// `levels` other calls stays a call.
//
// A node that reads one result of a call is redirected to an Identity of that
// result alone, so that the other results can be pruned. A fetch that is
// redirected in this way is renamed in `signature`.
//
// With `prunes_branches`, an If, Case or While whose outputs are not all needed
// is marked as needed_outputs.h describes, and its unneeded inputs are replaced
// by stand-ins.
absl::StatusOr<Graph> InlineCalls(const Graph& graph, StepSignature& signature,
                                  int levels, int& node_budget,
                                  bool prunes_branches = false);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_INLINE_CALLS_H_
