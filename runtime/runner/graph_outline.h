// The user's graph, in the form that the inspector draws.

#ifndef STEPSCOPE_RUNTIME_RUNNER_GRAPH_OUTLINE_H_
#define STEPSCOPE_RUNTIME_RUNNER_GRAPH_OUTLINE_H_

#include "proto/stepscope/plan.pb.h"
#include "runtime/formats/model.h"

namespace stepscope {

// Makes the outline that a run stores.
proto::GraphOutline OutlineGraph(const Model& model);

// Also gives the dtypes and shapes of the outputs. Inside a loop, they are
// those of the first iteration.
proto::GraphOutline OutlineGraphWithTypes(const Model& model);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_GRAPH_OUTLINE_H_
