// The watches that DebugOptions ask for.

#ifndef STEPSCOPE_RUNTIME_SESSION_DEBUG_OPTIONS_H_
#define STEPSCOPE_RUNTIME_SESSION_DEBUG_OPTIONS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "runtime/graph/step_signature.h"

namespace tensorflow {
class DebugOptions;
}  // namespace tensorflow

namespace stepscope {

// Returns a watch for each debug op of each entry. A debug op that we lack is
// an error, unless the entry tolerates that. A URL other than file:// is an
// error too.
absl::StatusOr<std::vector<TensorWatch>> ReadWatches(
    const tensorflow::DebugOptions& options);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_DEBUG_OPTIONS_H_
