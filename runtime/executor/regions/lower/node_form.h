// Says in which of a few ways a node is lowered.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_NODE_FORM_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_NODE_FORM_H_

#include "runtime/kernels/gpu/lowering/rule.h"
#include "runtime/ops/gpu_registry.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

struct NodeForm {
  enum class Kind {
    kNone,
    // The node names a variable, reads it, or gives its shape.
    kHandle,
    kRead,
    kVariableShape,
    // The node is a call, a conditional or a loop.
    kBodies,
    // The CPU's kernel runs on symbolic tensors.
    kSharedKernel,
    kRule,
    // The node computes with integers, which the host must be able to read.
    kHostOnly,
  };

  Kind kind = Kind::kNone;
  GpuChoice choice;
  Rule rule = nullptr;
};

// The node must be a kernel. This does not look into its bodies.
NodeForm FormOf(const StepGraph& graph, const StepNode& node);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_NODE_FORM_H_
