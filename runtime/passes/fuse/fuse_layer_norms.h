// Runs the nodes of a float32 layer normalisation over the last axis as one.
//
// Libraries write its tail in many orders, such as (x - mean) * r * scale +
// shift and x * (r * scale) + (shift - mean * (r * scale)). So the nodes are
// not matched, but multiplied out, and the result is compared.

#ifndef STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_LAYER_NORMS_H_
#define STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_LAYER_NORMS_H_

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

void FuseLayerNorms(StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_LAYER_NORMS_H_
