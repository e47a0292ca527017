// Finds the attributes that someone mistyped in a text graph. Like TensorFlow,
// a session passes over an attribute that it does not know, and uses the
// default of the one that was meant.

#ifndef STEPSCOPE_RUNTIME_RUNNER_MISSPELT_ATTRIBUTES_H_
#define STEPSCOPE_RUNTIME_RUNNER_MISSPELT_ATTRIBUTES_H_

#include "absl/status/status.h"
#include "runtime/graph/graph.h"

namespace stepscope {

// INVALID_ARGUMENT if an unknown attribute is close to one that its op has and
// its node does not set. Others may come from a newer TensorFlow.
absl::Status CheckAttributeSpelling(const Graph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_MISSPELT_ATTRIBUTES_H_
