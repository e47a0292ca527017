// Turns the graph of a GPU region into a GpuProgram, for given input shapes.
// Shapes, loop counters and whatever else the host can know are computed here,
// once. Nothing is launched, and no state changes.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_GRAPH_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_GRAPH_H_

#include "runtime/devices/gpu/gpu_settings.h"
#include "runtime/executor/executor.h"
#include "runtime/executor/regions/lowered_graph.h"

namespace stepscope {

// Whether LowerGraph knows the node's op, and every op of its bodies.
bool CanLower(const StepGraph& graph, const StepNode& node);

// `inputs` are the feeds of one step, on any device. An error says, in words
// for the user, why the graph must run node by node.
absl::StatusOr<LoweredGraph> LowerGraph(const Executor& executor,
                                        absl::Span<const Tensor> inputs,
                                        MatMulPrecision precision,
                                        const StepResources& resources);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_GRAPH_H_
