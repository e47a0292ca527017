// Infers the dtypes and shapes of a user's whole Graph without running it, so
// that a model's inputs and outputs can be listed.

#ifndef STEPSCOPE_RUNTIME_PASSES_IR_DESCRIBE_TENSORS_H_
#define STEPSCOPE_RUNTIME_PASSES_IR_DESCRIBE_TENSORS_H_

#include <vector>

#include "runtime/graph/graph.h"
#include "runtime/ops/op.h"

namespace stepscope {

// Returns the dtype and the possibly partial shape of each tensor, indexed by
// NodeId and port. It never fails. A node whose op we lack, or that breaks its
// op's schema, gets an empty list, and the nodes after it get vaguer shapes.
std::vector<std::vector<TensorType>> DescribeTensors(const Graph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_IR_DESCRIBE_TENSORS_H_
