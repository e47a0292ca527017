// Finds the attributes that someone mistyped in a text graph. Like TensorFlow,
// a session ignores an attribute that it does not know. A typing error would
// therefore silently leave the intended attribute at its default.

#ifndef STEPSCOPE_RUNTIME_RUNNER_MISSPELT_ATTRIBUTES_H_
#define STEPSCOPE_RUNTIME_RUNNER_MISSPELT_ATTRIBUTES_H_

#include "absl/status/status.h"
#include "runtime/graph/graph.h"

namespace stepscope {

// Fails with INVALID_ARGUMENT if an unknown attribute is close to an attribute
// that the op has and the node does not set, such as "transpose_aa". Other
// unknown attributes pass, since they may come from a newer TensorFlow.
absl::Status CheckAttributeSpelling(const Graph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_MISSPELT_ATTRIBUTES_H_
