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

// One for each debug op of each entry. An op that we lack is an error, unless
// the entry tolerates that; so is a URL other than file://.
absl::StatusOr<std::vector<TensorWatch>> ReadWatches(
    const tensorflow::DebugOptions& options);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_DEBUG_OPTIONS_H_
