// Lowers calls, conditionals and loops. Where the host knows the conditions,
// the node's own CPU kernel decides what runs, and its bodies are walked in
// place of being run.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_CONTROL_FLOW_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_CONTROL_FLOW_H_

#include "runtime/executor/regions/lower/graph_walker.h"

namespace stepscope {

absl::StatusOr<Tensors> LowerControlFlow(GraphWalker& walker,
                                         const StepNode& node, Bodies bodies,
                                         Tensors inputs);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_CONTROL_FLOW_H_
