// A saver assigns a resource variable whatever its checkpoint holds, so what
// was restored is compared with what the graph declares.

#ifndef STEPSCOPE_RUNTIME_RUNNER_RESTORED_SHAPES_H_
#define STEPSCOPE_RUNTIME_RUNNER_RESTORED_SHAPES_H_

#include "absl/status/status.h"
#include "runtime/session/session.h"

namespace stepscope {

// Fails with INVALID_ARGUMENT, and names the variable, if a variable's value
// has a shape that differs from the shape that its node declares.
absl::Status CheckVariableShapes(Session& session);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_RESTORED_SHAPES_H_
