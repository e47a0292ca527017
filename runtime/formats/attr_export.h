// Writes our attributes into a NodeDef.

#ifndef STEPSCOPE_RUNTIME_FORMATS_ATTR_EXPORT_H_
#define STEPSCOPE_RUNTIME_FORMATS_ATTR_EXPORT_H_

#include "runtime/graph/attrs.h"

namespace tensorflow {
class NodeDef;
}  // namespace tensorflow

namespace stepscope {

// A tensor larger than `max_tensor_bytes` is written with only its dtype and
// shape.
void ExportNodeAttrs(const Attrs& attrs, int64_t max_tensor_bytes,
                     tensorflow::NodeDef& node);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_ATTR_EXPORT_H_
