// Where denormals can and cannot be among the tensors of a graph's GPU nodes. A
// node that calls a library flushes its inputs and outputs, which costs a pass
// over each; this tells it which of those passes are needless.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_PLAN_DENORMAL_FLOW_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_PLAN_DENORMAL_FLOW_H_

#include <vector>

#include "runtime/devices/device.h"
#include "runtime/ops/gpu_registry.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// The graph must outlive this object.
class DenormalFlow {
 public:
  DenormalFlow(const StepGraph& graph, absl::Span<const Device> devices);

  // Fills in `flushed_inputs` and `tolerant_outputs`.
  void Describe(NodeId id, GpuChoice& choice) const;

 private:
  const StepGraph& graph_;
  // For each node, whether its outputs are free of denormals wherever a reader
  // would notice them.
  std::vector<bool> is_flushed_;
  // For each node, a bit for each output in which a denormal would be noticed.
  std::vector<uint32_t> noticed_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_PLAN_DENORMAL_FLOW_H_
