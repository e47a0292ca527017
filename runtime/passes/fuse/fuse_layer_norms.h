// Replaces the nodes of a float32 layer normalisation over the last axis by one
// _LayerNorm kernel.
//
// Libraries write the arithmetic after the statistics in many orders, such as
// (x - mean) * r * scale + shift and x * (r * scale) + (shift - mean * (r *
// scale)). The pass therefore matches no fixed pattern: it multiplies those
// nodes out into a polynomial, and compares the polynomial.

#ifndef STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_LAYER_NORMS_H_
#define STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_LAYER_NORMS_H_

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

void FuseLayerNorms(StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_LAYER_NORMS_H_
