// Lowers an If, a Case, a While or a frame whose condition the GPU computes, to
// gpu_op::If or gpu_op::While. Each tensor must have one shape in all branches
// and iterations. Lists and handles may pass through, but not change.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_GPU_CONTROL_FLOW_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_GPU_CONTROL_FLOW_H_

#include "runtime/executor/regions/lower/frame_loop.h"
#include "runtime/executor/regions/lower/graph_walker.h"

namespace stepscope {

absl::StatusOr<Tensors> LowerGpuConditional(GraphWalker& walker,
                                            const StepNode& node,
                                            Bodies branches,
                                            absl::Span<const Tensor> inputs);

absl::StatusOr<Tensors> LowerGpuWhile(GraphWalker& walker,
                                      const Executor& condition,
                                      const Executor& body, Tensors inputs);

absl::StatusOr<Tensors> LowerGpuFrame(GraphWalker& walker, const StepNode& node,
                                      const FrameLoop& loop,
                                      const Executor& body, Tensors inputs);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_GPU_CONTROL_FLOW_H_
