// Reads a NodeDef's attributes into ours.

#ifndef STEPSCOPE_RUNTIME_FORMATS_NODE_ATTRS_H_
#define STEPSCOPE_RUNTIME_FORMATS_NODE_ATTRS_H_

#include "absl/status/statusor.h"
#include "runtime/graph/attrs.h"

namespace tensorflow {
class NodeDef;
}  // namespace tensorflow

namespace stepscope {

// Tensors are copied into `allocator`.
absl::StatusOr<Attrs> ImportNodeAttrs(const tensorflow::NodeDef& node,
                                      Allocator& allocator);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_NODE_ATTRS_H_
