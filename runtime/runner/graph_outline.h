// The user's graph as a run stores it, for the inspector to draw.

#ifndef STEPSCOPE_RUNTIME_RUNNER_GRAPH_OUTLINE_H_
#define STEPSCOPE_RUNTIME_RUNNER_GRAPH_OUTLINE_H_

#include "proto/stepscope/plan.pb.h"
#include "runtime/graph/graph.h"

namespace stepscope {

inline constexpr int kMaxOutlineNodes = 200'000;

// A function's nodes have the names that they run under. A call reads its
// function's results as well as its own inputs.
proto::GraphOutline OutlineGraph(const Graph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_GRAPH_OUTLINE_H_
