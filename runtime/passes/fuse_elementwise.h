// Joins float32 element-wise nodes whose results only feed each other into one
// kernel, which passes over memory once. It has the name of the last of them.

#ifndef STEPSCOPE_RUNTIME_PASSES_FUSE_ELEMENTWISE_H_
#define STEPSCOPE_RUNTIME_PASSES_FUSE_ELEMENTWISE_H_

#include "runtime/passes/step_graph.h"

namespace stepscope {

void FuseElementwise(StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_FUSE_ELEMENTWISE_H_
