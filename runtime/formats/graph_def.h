// Turns a GraphDef into our graph.

#ifndef STEPSCOPE_RUNTIME_FORMATS_GRAPH_DEF_H_
#define STEPSCOPE_RUNTIME_FORMATS_GRAPH_DEF_H_

#include "absl/status/status.h"
#include "runtime/core/allocator.h"
#include "runtime/graph/graph.h"

namespace tensorflow {
class GraphDef;
}  // namespace tensorflow

namespace stepscope {

// Adds the nodes and functions to `graph`, whose own nodes they may read.
// Checks that names are unique and that inputs exist, but not what the ops
// mean. On failure `graph` is unchanged. Constants are copied into `allocator`.
absl::Status ImportGraphDef(const tensorflow::GraphDef& def,
                            Allocator& allocator, Graph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_GRAPH_DEF_H_
