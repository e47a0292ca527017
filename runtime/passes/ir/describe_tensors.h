// What can be said of a graph's tensors without running it.

#ifndef STEPSCOPE_RUNTIME_PASSES_IR_DESCRIBE_TENSORS_H_
#define STEPSCOPE_RUNTIME_PASSES_IR_DESCRIBE_TENSORS_H_

#include <vector>

#include "runtime/graph/graph.h"
#include "runtime/ops/op.h"

namespace stepscope {

// The dtype and the possibly partial shape of each output of each node, indexed
// by NodeId and port. Never fails: a node whose op we lack, or that breaks its
// op's schema, gets an empty list, and what depends on it less precise shapes.
std::vector<std::vector<TensorType>> DescribeTensors(const Graph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_IR_DESCRIBE_TENSORS_H_
