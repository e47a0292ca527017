// Tells how a node of a step would run if it were placed on a GPU.

#ifndef STEPSCOPE_RUNTIME_PASSES_PLACE_GPU_CHOICE_H_
#define STEPSCOPE_RUNTIME_PASSES_PLACE_GPU_CHOICE_H_

#include "runtime/ops/gpu_registry.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// `node` must be a kernel, not a feed or a constant.
inline GpuChoice ChooseGpuKernel(const StepGraph& graph, const StepNode& node) {
  absl::InlinedVector<DType, 4> inputs;
  absl::InlinedVector<DType, 4> outputs;
  for (const Endpoint input : node.inputs)
    inputs.push_back(graph.TypeOf(input).dtype);
  for (const TensorType& output : node.outputs) outputs.push_back(output.dtype);
  return ChooseGpuKernel(*node.op, node.attrs, inputs, outputs);
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PLACE_GPU_CHOICE_H_
