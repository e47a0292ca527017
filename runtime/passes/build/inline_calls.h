// Replaces function calls by their bodies, so that the passes and the scheduler
// see across them, and a trace shows the real nodes.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_INLINE_CALLS_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_INLINE_CALLS_H_

#include "absl/status/statusor.h"
#include "runtime/graph/graph.h"
#include "runtime/graph/step_signature.h"

namespace stepscope {

// Of calls, branches and loops inside each other. Recursion runs into this.
inline constexpr int kMaxNesting = 64;

// That the functions of one plan may expand to.
inline constexpr int kMaxInlinedNodes = 2'000'000;

// A copy of the graph in which each call that the step needs is an IdentityN of
// the function's results, which also waits for its side effects. Body nodes are
// called "CALL/NODE". They are taken off `node_budget`. A call that is inside
// `levels` others stays a call.
//
// A reader of one of several results gets an Identity of that one alone, so
// that the others can be pruned. Such a fetch is renamed in `signature`.
//
// With `prunes_branches`, the nodes that needed_outputs.h describes get its
// attribute, and stand-ins for the inputs that they do not need.
absl::StatusOr<Graph> InlineCalls(const Graph& graph, StepSignature& signature,
                                  int levels, int& node_budget,
                                  bool prunes_branches = false);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_INLINE_CALLS_H_
